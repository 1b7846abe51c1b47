// Snapshots against `git status` in the same repository, how long they delay the agent, what they add to the disk, and
// how long they hold the event loop.
import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { promisify } from 'node:util'
import { openSnapshots } from '#plugins/checkpoints/snapshots/index.js'
import { tempFolder } from '../test/support/folders.js'
import { numbered, repository } from '../test/support/repository.js'
import { bareEnv, startServer } from '../test/support/server.js'
import { figure, interleaved, timed, under, within } from './support/measure.js'

const TURNS = 100

/** Ten files to a folder, and ten folders to a package. */
const pathOf = (n) => `packages/p${Math.floor(n / 100)}/d${Math.floor(n / 10) % 10}/file-${n}.js`

function project(count) {
  const { root, git, write } = repository()
  write({ '.gitignore': '.env\nnode_modules\n', '.env': 'KEY=1\n', 'node_modules/a/index.js': '' })
  for (let n = 0; n < count; n++) write({ [pathOf(n)]: numbered(40, `file ${n}, line`) })
  git('config', 'gc.auto', '0')
  git('config', 'core.looseCompression', '0')
  git('add', '-A')
  git('commit', '--quiet', '-m', 'Start')
  return root
}

/** From a message to the agent's prompt, and from its last word to `turn_end`, less the same with no checkpoints. */
async function delayRows(root, edit, status, files) {
  const server = await startServer()
  async function turnsIn(cwd, work) {
    const { id, agent, client } = await server.working({ cwd })
    const end = async () => {
      void agent.end()
      for (const from = client.events.length; !client.events.slice(from).some(({ type }) => type === 'turn_end');)
        await once(client.ws, 'message')
    }
    await end()
    // It waits for a first snapshot that took too long for that turn.
    await server.request('GET', `/v1/sessions/${id}/changes`)
    return async () => {
      const before = await timed(() => (void client.send('Next'), once(agent, 'command')))
      await agent.take()
      work?.()
      const after = await timed(end)
      if (work && !client.events.at(-1).checkpoint?.files) throw new Error('A turn had no checkpoint')
      return { before: before.ms, after: after.ms }
    }
  }
  try {
    const trials = { git: () => timed(status), on: await turnsIn(root, edit), off: await turnsIn(server.home) }
    const { git, on, off } = await interleaved(trials, { rounds: 21, warmUp: 2 })
    const [before, after] = [on.before - off.before, on.after - off.after]
    const detail = `${figure(before)} ms to ${figure(git.ms)}`
    return [
      within(`A checkpoint's delay of the agent, against git status, ${files}`, before / git.ms, 2, detail),
      { measure: `Its delay of the turn's end, with the count of lines, ${files}`, value: `${figure(after)} ms` },
    ]
  } finally {
    await server.end()
  }
}

async function rowsFor(count) {
  const [root, env] = [project(count), bareEnv()]
  const snapshots = openSnapshots({ data: tempFolder(), env })
  const take = () => snapshots.take('session', root)
  const status = () => promisify(execFile)('git', ['status', '--porcelain'], { cwd: root, env })
  const files = `${figure(count)} files`
  let edits = 0
  const edit = () => appendFileSync(join(root, pathOf((++edits * 7919) % count)), `edit ${edits}\n`)
  const addFolder = () => {
    mkdirSync(join(root, `packages/p0/new-${++edits}`))
    writeFileSync(join(root, `packages/p0/new-${edits}/index.js`), `${edits}`)
  }
  const delay = monitorEventLoopDelay({ resolution: 1 })
  delay.enable()
  try {
    const first = await timed(take)
    const firstBytes = await snapshots.usage()
    const turns = []
    for (let last = await take(); turns.length < TURNS;) {
      edit()
      turns.push({ before: last.id, after: (last = await take()).id })
    }
    const added = (await snapshots.usage()) - firstBytes
    const compared = await timed(() => snapshots.compare(turns[0].before, turns[0].after))
    const rewound = await timed(() => snapshots.rewind('session', turns))
    // Against an empty folder, every file is a change.
    await snapshots.compare((await snapshots.take('session', tempFolder())).id, turns[0].before)
    const heldMs = delay.max / 1e6

    const after = (change, work) => () => (change(), timed(work))
    const trials = { git: after(edit, status), edit: after(edit, take), folder: after(addFolder, take) }
    const { git, ...ours } = await interleaved(trials, { rounds: 11 })
    const against = (what, { ms }) =>
      within(
        `A snapshot after ${what}, against git status, ${files}`,
        ms / git.ms,
        2,
        `${figure(ms)} ms to ${figure(git.ms)}`,
      )
    const freed = await timed(() => snapshots.free('session'))
    return [
      { measure: `The first snapshot, ${files}`, value: `${figure(first.ms)} ms, ${figure(firstBytes / 1e6)} MB` },
      against('an edit', ours.edit),
      against('a new folder', ours.folder),
      ...(await delayRows(root, edit, status, files)),
      under(`Disk added by ${TURNS} turns that each change one file, ${files}`, added / 1e6, 5, 'MB'),
      under(`Longest hold of the event loop, ${files}`, heldMs, 50, 'ms'),
      {
        measure: `Comparing one turn, rewinding ${TURNS}, and freeing the session, ${files}`,
        value: [compared, rewound, freed].map(({ ms }) => `${figure(ms)} ms`).join(', '),
      },
    ]
  } finally {
    delay.disable()
    await snapshots.close()
  }
}

export default async function benchCheckpoints({ counts = [5000, 50_000] } = {}) {
  const rows = []
  for (const count of counts) rows.push(...(await rowsFor(count)))
  return rows
}
