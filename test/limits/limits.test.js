// docs/limits.md is the source: each of its rows has a check, which is given the row's value.
import { readFileSync } from 'node:fs'
import t from 'tap'
import { needsPostgres } from '../support/fleet.js'
import { needs } from '../support/programs.js'
import { startTerminalServer } from '../support/terminal.js'
import { AGENTS } from './agents.js'
import { CHECKPOINTS } from './checkpoints.js'
import { FLEET } from './fleet.js'
import { GIT } from './git.js'
import { PAIRING } from './pairing.js'
import { PREVIEWS } from './previews.js'
import { FIELDS, REQUESTS } from './requests.js'
import { REVIEW } from './review.js'
import { SESSIONS } from './sessions.js'
import { SHARES } from './shares.js'
import { TASKS } from './tasks.js'
import { TERMINAL } from './terminal.js'

const UNITS = { '': 1, characters: 1, days: 1, KB: 2 ** 10, MB: 2 ** 20, minutes: 60_000 }
const GROUPS = [
  [REQUESTS],
  [FIELDS],
  [SESSIONS],
  [PAIRING],
  [SHARES],
  [AGENTS],
  [CHECKPOINTS],
  [REVIEW, needs('git')],
  [GIT, needs('git')],
  [TASKS, needs('git')],
  [TERMINAL, needs('tmux')],
  [PREVIEWS],
  [FLEET, needsPostgres()],
]

const page = readFileSync(new URL('../../docs/limits.md', import.meta.url), 'utf8')
const rows = [...page.matchAll(/^\| (\w.*?) +\| (.*?) +\|/gm)].slice(1)
const stated = new Map(rows.map(([, name, value]) => [name, value.split(' ')]))
const server = await startTerminalServer(t)

t.strictSame(
  [...stated.keys()],
  GROUPS.flatMap(([checks]) => Object.keys(checks)),
  'each row has a check',
)

for (const [checks, options] of GROUPS) {
  for (const [name, check] of Object.entries(checks)) {
    const [number, unit = ''] = stated.get(name)
    t.test(`${name}: ${number} ${unit}`, options ?? {}, async (t) =>
      check(t, number.replaceAll(',', '') * UNITS[unit], server),
    )
  }
}
