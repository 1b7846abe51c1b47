// How long each verb of the command line takes, against a bare Node: at a usual size, and at ten times it.
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import { tempFolder } from '../test/support/folders.js'
import { reply, storeSession } from '../test/support/logs.js'
import { numbered, repository } from '../test/support/repository.js'
import { bareEnv, startServer } from '../test/support/server.js'
import { figure, interleaved, within } from './support/measure.js'
import { storeCosts } from './support/used.js'

const BIN = fileURLToPath(import.meta.resolve('#bundle/holdfast.cjs'))
const USUAL = { sessions: 100, turns: 200, files: 20 }
const TENFOLD = { sessions: 1000, turns: 2000, files: 200 }
const DAY_MS = 86_400_000

const turn = (n) => [
  { type: 'user_message', id: randomUUID(), text: `Fix the total of cart ${n}` },
  { type: 'turn_start' },
  { type: 'tool_call', id: `call-${n}`, name: 'Bash', input: { command: `npm test -- ${n}` } },
  { type: 'tool_result', id: `call-${n}`, name: 'Bash', output: 'ok - a test passes\n'.repeat(200) },
  reply(
    `The **total** was wrong, so I changed \`cart.js\`:\n\n${'- An empty cart now costs nothing at all.\n'.repeat(20)}`,
  ),
  { type: 'turn_end', reason: 'done' },
]

/** A server in the default data folder of a throwaway home, as a user has it. */
async function serverWith({ sessions, turns, files }) {
  const home = tempFolder()
  const data = join(home, '.local/share/holdfast')
  const storage = openStorage(data, { mayMigrate: true })
  const old = Date.now() - 60 * DAY_MS
  const short = await Promise.all(
    Array.from({ length: sessions }, (_, n) => storeSession(storage, turn(n), { updatedAt: old })),
  )
  const long = await storeSession(storage, Array.from({ length: turns }, (_, n) => turn(n)).flat(), {
    cwd: tempFolder(),
  })
  await storeCosts(storage, short)
  storage.close()
  const server = await startServer(undefined, { data, home, args: [] })
  const chat = await server.createSession({ agent: 'demo' })
  const texts = (word) => Object.fromEntries(Array.from({ length: files }, (_, n) => [`${n}.txt`, numbered(200, word)]))
  const project = repository(texts('old'))
  project.git('config', 'user.name', 'Test')
  project.git('config', 'user.email', 'test@example.com')
  const coder = await server.createSession({ agent: 'demo', cwd: project.root })
  await server.call('GET', `/v1/sessions/${coder.id}/changes`)
  /** Changes every file, and gives the session that works there. */
  const edited = () => (project.write(texts(randomUUID())), coder.id)
  return { server, home, edited, short: short.map(({ id }) => id), long: long.id.slice(0, 8), chat: chat.id }
}

const timed = (home, args) => async () => {
  const argv = args()
  const started = performance.now()
  const child = spawn(process.execPath, argv, { env: bareEnv(home), cwd: home, stdio: ['ignore', 'pipe', 'ignore'] })
  child.stdout.resume()
  const [code] = await once(child, 'close')
  if (code !== 0) throw new Error(`${child.spawnargs.join(' ')} exited with ${code}`)
  return { ms: performance.now() - started }
}

/** Each verb's arguments, for one server. */
const VERBS = {
  list: () => ['list'],
  'list --size': () => ['list', '--size'],
  'list --status': () => ['list', '--status', 'needs-you'],
  'send --wait': ({ chat }) => ['send', chat, 'echo hi', '--wait'],
  wait: ({ long }) => ['wait', long],
  answer: ({ long }) => ['answer', long],
  interrupt: ({ long }) => ['interrupt', long],
  transcript: ({ long }) => ['transcript', long],
  'transcript --json': ({ long }) => ['transcript', long, '--json'],
  export: ({ long }) => ['export', long],
  search: () => ['search', 'total of cart 7'],
  'import --list': () => ['import', '--list'],
  devices: () => ['devices'],
  new: () => ['new', '--agent', 'demo'],
  costs: () => ['costs'],
  share: ({ long }) => ['share', long, '--yes'],
  'share --list': ({ long }) => ['share', long, '--list'],
  diff: ({ edited }) => ['diff', edited()],
  get: ({ edited }) => ['get', edited(), '1.txt'],
  'ship commit': ({ edited }) => ['ship', edited(), 'commit', '--message', 'Change', '--yes'],
  fork: ({ long }) => ['fork', long],
  rewind: ({ long }) => ['rewind', long, '--conversation', '--yes'],
  archive: ({ short }) => ['archive', short.pop()],
  delete: ({ short }) => ['delete', short.pop()],
  'prune --dry-run': () => ['prune', '--older-than', '30d', '--dry-run'],
}

export default async function benchCli({ only = /./ } = {}) {
  const [usual, tenfold] = [await serverWith(USUAL), await serverWith(TENFOLD)]
  const verb = (place, args) => timed(place.home, () => [BIN, ...args(place)])
  const ratio = (measure, slow, quick, target) =>
    within(measure, slow.ms / quick.ms, target, `${figure(slow.ms)} ms against ${figure(quick.ms)} ms`)

  async function growth(name, args, rounds) {
    const { small, large } = await interleaved({ small: verb(usual, args), large: verb(tenfold, args) }, rounds)
    return ratio(`\`${name}\` at ten times ${USUAL.sessions} sessions and ${USUAL.turns} turns`, large, small, 10)
  }

  try {
    // So that no index is being built meanwhile.
    for (const place of [usual, tenfold]) await verb(place, VERBS.search)()
    const trials = {
      node: timed(usual.home, () => ['-e', '0']),
      help: verb(usual, () => ['--help']),
      list: verb(usual, VERBS.list),
    }
    const { node, help, list } = await interleaved(trials, { rounds: 31 })
    const rows = [
      ratio('`holdfast --help` against `node -e 0`', help, node, 2),
      ratio('`holdfast list` against `node -e 0`', list, node, 3),
    ]
    for (const [name, args] of Object.entries(VERBS))
      if (only.test(name)) rows.push(await growth(name, args, { rounds: 3 }))
    return [...rows, await growth('prune', () => ['prune', '--older-than', '30d', '--yes'], { rounds: 1, warmUp: 0 })]
  } finally {
    await Promise.all([usual.server.end(), tenfold.server.end()])
  }
}
