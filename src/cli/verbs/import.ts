import { baseName } from '../../../lib/display/format.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import type { Client, OutsideSession } from '../../client/index.ts'
import { pick } from '../chat/picker.ts'
import { note, print, printJson, printTable } from '../output.ts'
import { interactive } from '../prompts.ts'
import { age } from '../text/age.ts'
import type { Column } from '../text/layout.ts'
import { nameOf, shortId } from '../text/sessions.ts'
import { dim } from '../text/style.ts'
import type { PrintOptions, Verb } from './run.ts'

interface Options extends PrintOptions {
  agent?: string
  list?: boolean
  all?: boolean
}

const WHOLE_ID_LENGTH = 30

async function outsideSessions(client: Client, agent?: string, machine?: string) {
  const all: OutsideSession[] = []
  let cursor: string | undefined
  do {
    const page = await client.imports({ agent, machine, cursor, limit: 1000 })
    all.push(...page.imports)
    cursor = page.next
  } while (cursor)
  return all
}

function columns(whole: boolean): Column<OutsideSession>[] {
  const when = (time: number) => (whole ? new Date(time).toISOString() : dim(age(time)))
  return [
    { heading: 'ID', cell: ({ agentSessionId: id }) => (whole ? safeLine(id) : dim(shortId({ id }))) },
    { heading: 'STATE', cell: (each) => (each.sessionId ? dim('imported') : each.openInTerminal ? 'open' : 'new') },
    { heading: 'TITLE', cell: ({ title }) => safeLine(title), wants: 14 },
    { heading: 'FOLDER', cell: ({ cwd }) => safeLine(whole ? cwd : baseName(cwd)), wants: 14 },
    { heading: 'AGE', cell: ({ updatedAt }) => (updatedAt ? when(updatedAt) : ''), right: true },
  ]
}

function idStarting(prefix: string, outside: OutsideSession[]) {
  const ids = outside.map(({ agentSessionId }) => agentSessionId)
  const [only, other] = ids.includes(prefix) ? [prefix] : ids.filter((id) => prefix && id.startsWith(prefix))
  if (only && !other) return only
  throw new Error(
    `${other ? 'Several sessions start' : 'No session starts'} with "${prefix}". \`holdfast import --list\` shows them.`,
  )
}

async function chooseIds(client: Client, prefixes: string[], { agent, all, list, json }: Options, member?: string) {
  if (prefixes.length > 0 && prefixes.every(({ length }) => length >= WHOLE_ID_LENGTH)) return prefixes
  const outside = await outsideSessions(client, agent, member)
  if (prefixes.length > 0) return prefixes.map((prefix) => idStarting(prefix, outside))
  if (all) return outside.flatMap(({ agentSessionId, sessionId }) => (sessionId ? [] : agentSessionId))
  if (json) printJson({ imports: outside })
  else if (outside.length === 0) note('The agent has no sessions of its own on that machine.')
  else if (list || !interactive()) printTable(columns(!process.stdout.isTTY), outside)
  else {
    const chosen = await pick({
      title: 'Import which session?',
      choices: outside,
      words: ({ agentSessionId, title, cwd }) => `${agentSessionId.slice(0, 8)} ${title} ${cwd}`,
      columns: () => columns(false),
    })
    return chosen && [chosen.agentSessionId]
  }
  return undefined
}

export const importSessions: Verb<Options> = async (machines, prefixes, options) => {
  const machine = await machines.running()
  const ids = await machine.use((client) => chooseIds(client, prefixes, options, machines.member))
  if (!ids) return
  const sessions = []
  for (const agentSessionId of ids) {
    try {
      const session = await machine.client.importSession({
        agentSessionId,
        agent: options.agent,
        machine: machines.member,
      })
      sessions.push(session)
      await machine.remember(session)
      if (!options.json) print(safeLine(session.id))
      if (!options.json && process.stderr.isTTY) note(`Imported ${nameOf(session)}.`)
    } catch (error) {
      // One that cannot be read does not keep the others out.
      note(`holdfast: ${agentSessionId}: ${machine.explain(error)}`)
      process.exitCode = 1
    }
  }
  if (options.json) printJson({ sessions })
  else if (ids.length === 0) note('Every session has been imported already.')
}
