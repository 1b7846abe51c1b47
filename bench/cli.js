// How long each verb of the command line takes, against a bare Node: at a usual size, and at ten times it.
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { openStorage } from '#plugins/transcript-storage/storage.js'
import { tempFolder } from '../test/support/folders.js'
import { reply, storeSession } from '../test/support/logs.js'
import { bareEnv, startServer } from '../test/support/server.js'
import { figure, interleaved, within } from './support/measure.js'

const BIN = fileURLToPath(import.meta.resolve('#src/cli/holdfast.cjs'))
const USUAL = { sessions: 100, turns: 200 }
const TENFOLD = { sessions: 1000, turns: 2000 }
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
async function serverWith({ sessions, turns }) {
  const home = tempFolder()
  const data = join(home, '.local/share/holdfast')
  const storage = openStorage(data, { mayMigrate: true })
  const old = Date.now() - 60 * DAY_MS
  const short = await Promise.all(
    Array.from({ length: sessions }, (_, n) => storeSession(storage, turn(n), { updatedAt: old })),
  )
  const long = await storeSession(storage, Array.from({ length: turns }, (_, n) => turn(n)).flat())
  storage.close()
  const server = await startServer(undefined, { data, home, args: [] })
  const chat = await server.createSession({ agent: 'demo' })
  return { server, home, short: short.map(({ id }) => id), long: long.id.slice(0, 8), chat: chat.id }
}

const timed = (home, args) => async () => {
  const started = performance.now()
  const child = spawn(process.execPath, args(), { env: bareEnv(home), cwd: home, stdio: ['ignore', 'pipe', 'ignore'] })
  child.stdout.resume()
  const [code] = await once(child, 'close')
  if (code !== 0) throw new Error(`${child.spawnargs.join(' ')} exited with ${code}`)
  return { ms: performance.now() - started }
}

async function measure(size) {
  const { server, home, short, long, chat } = await serverWith(size)
  const verb = (...args) => timed(home, () => [BIN, ...args.map((arg) => (typeof arg === 'function' ? arg() : arg))])
  try {
    const quick = { node: timed(home, () => ['-e', '0']), '--help': verb('--help'), list: verb('list') }
    const others = {
      'list --size': verb('list', '--size'),
      'send --wait': verb('send', chat, 'echo hi', '--wait'),
      wait: verb('wait', long),
      answer: verb('answer', long),
      interrupt: verb('interrupt', long),
      transcript: verb('transcript', long),
      'transcript --json': verb('transcript', long, '--json'),
      export: verb('export', long),
      search: verb('search', 'total of cart 7'),
      'import --list': verb('import', '--list'),
      devices: verb('devices'),
      new: verb('new', '--agent', 'demo'),
      archive: verb('archive', () => short.pop()),
      delete: verb('delete', () => short.pop()),
      'prune --dry-run': verb('prune', '--older-than', '30d', '--dry-run'),
    }
    const times = { ...(await interleaved(others, { rounds: 3 })), ...(await interleaved(quick, { rounds: 21 })) }
    return { ...times, prune: await verb('prune', '--older-than', '30d', '--yes')() }
  } finally {
    await server.end()
  }
}

export default async function benchCli() {
  const [usual, tenfold] = [await measure(USUAL), await measure(TENFOLD)]
  const against = (name, target) =>
    within(
      `\`holdfast ${name}\` against \`node -e 0\``,
      usual[name].ms / usual.node.ms,
      target,
      `${figure(usual[name].ms)} ms, ${figure(usual.node.ms)} ms`,
    )
  const sizes = `${USUAL.sessions} sessions and one of ${USUAL.turns} turns`
  const growth = (name) =>
    within(
      `\`holdfast ${name}\`: ten times ${sizes}`,
      tenfold[name].ms / usual[name].ms,
      10,
      `${figure(usual[name].ms)} ms, then ${figure(tenfold[name].ms)} ms`,
    )
  return [
    against('--help', 2),
    against('list', 3),
    ...Object.keys(usual)
      .filter((name) => !['node', '--help'].includes(name))
      .map(growth),
  ]
}
