// Listing and importing Claude Code's session files, each against the least that the job needs.
import { randomUUID } from 'node:crypto'
import { createReadStream, statSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { append, assistant, result, user, writeSession } from '../test/support/claude-files.js'
import { residentMB } from '../test/support/processes.js'
import { startServer } from '../test/support/server.js'
import { session } from './support/corpus.js'
import { cpuMs, figure, interleaved, percentile, timed, under, within } from './support/measure.js'

const FILES = 1000
const EDGE_BYTES = 64 * 1024
const LARGE_BYTES = 200e6
const IDLE_MS = 5000
const LONG_IMPORT_MS = 250

const USAGE = { input_tokens: 3, cache_creation_input_tokens: 812, cache_read_input_tokens: 40_112, output_tokens: 96 }
const ENVELOPE = { isSidechain: false, userType: 'external', entrypoint: 'cli', version: '2.1.358', gitBranch: 'main' }

/** The corpus as Claude Code files it: each block in a row of its own, and each result twice. */
function conversation(turns) {
  const drafts = new Map()
  const said = (block) => {
    const { message, ...row } = assistant(block)
    const about = { model: 'claude-opus', id: randomUUID(), type: 'message', role: 'assistant', usage: USAGE }
    return { ...row, message: { ...about, ...message }, requestId: randomUUID() }
  }
  return [...session(turns)].flatMap(({ type, id, text, name, input, output }) => {
    if (type === 'text_delta') drafts.set(id, (drafts.get(id) ?? '') + text)
    if (type === 'user_message') return user(text)
    if (type === 'assistant_text') return said({ type: 'text', text: drafts.get(id) })
    if (type === 'thinking') return said({ type, thinking: drafts.get(id), signature: 'Eo'.repeat(200) })
    if (type === 'tool_call') return said({ type: 'tool_use', id, name, input })
    return type === 'tool_result' ? result(id, output, { toolUseResult: { stdout: output, stderr: '' } }) : []
  })
}

const afresh = (rows, sessionId = randomUUID()) =>
  rows.map((row) => ({ parentUuid: randomUUID(), ...ENVELOPE, ...row, uuid: randomUUID(), sessionId }))

async function readEdges(path) {
  const file = await open(path)
  const { size } = await file.stat()
  await Promise.all([0, size - EDGE_BYTES].map((at) => file.read(Buffer.allocUnsafe(EDGE_BYTES), 0, EDGE_BYTES, at)))
  await file.close()
}

async function listing(server) {
  const rows = conversation(4)
  const paths = Array.from({ length: FILES }, () => writeSession(server.env.CLAUDE_CONFIG_DIR, afresh(rows)).path)
  async function list() {
    const { imports } = await server.call('GET', `/v1/imports?limit=${FILES}`)
    if (imports.length !== FILES) throw new Error(`${imports.length} sessions were listed`)
  }
  async function read() {
    for (let from = 0; from < FILES; from += 32) await Promise.all(paths.slice(from, from + 32).map(readEdges))
  }
  const { ours, floor } = await interleaved({ ours: () => timed(list), floor: () => timed(read) }, { rounds: 5 })
  const measure = 'Listing 1,000 session files, against reading their first and last 64 KB'
  return [within(measure, ours.ms / floor.ms, 2, `${figure(ours.ms)} ms against ${figure(floor.ms)}`)]
}

async function afterRestart(server, { id }) {
  await server.restart()
  const { ms } = await timed(() => server.attach(id, { tail: 48 * 1024 }))
  await sleep(1000)
  const before = cpuMs(server.pid)
  await sleep(IDLE_MS)
  return [
    under('Its newest screen, after a restart', ms, 250, 'ms'),
    under(
      "The server's CPU while that session is attached and watched for a terminal",
      (100 * (cpuMs(server.pid) - before)) / IDLE_MS,
      1,
      '%',
    ),
  ]
}

async function importing(server) {
  const rows = conversation(200)
  const file = writeSession(server.env.CLAUDE_CONFIG_DIR, '')
  while (statSync(file.path).size < LARGE_BYTES) append(file.path, afresh(rows, file.id))
  // Or the import's own syncs would wait for this file to reach the disk.
  const written = await open(file.path, 'r+')
  await written.sync().finally(() => written.close())

  let lines = 0
  const floor = await timed(async () => {
    for await (const line of createInterface({ input: createReadStream(file.path) })) lines += JSON.parse(line) && 1
  })

  const other = await server.createSession({ agent: 'demo' })
  const list = await server.socket('/v1/socket')
  const before = residentMB(server.pid)
  const [memory, delays] = [[], []]
  let imported
  const importing = timed(
    async () => (imported = await server.call('POST', '/v1/imports', { agentSessionId: file.id })),
  )
  // As in the app, which asks only if the import is not over by then.
  const newest = timed(async () => {
    await sleep(LONG_IMPORT_MS)
    const { messages } = await server.call('GET', `/v1/imports/newest?agentSessionId=${file.id}`)
    if (messages.length === 0) throw new Error('There are no newest messages')
  })
  for (let done; !done; done = await Promise.race([importing, sleep(50)])) {
    delays.push((await timed(() => server.command(other.id, { id: randomUUID(), type: 'configure', title: 'A' }))).ms)
    memory.push(residentMB(server.pid) - before)
  }
  const ours = await importing
  if (imported.head < lines) throw new Error(`${lines} lines gave only ${imported.head} events`)
  const steps = new Set(list.frames.flatMap((frame) => frame.session?.importing ?? [])).size

  const detail = `${figure(ours.ms)} ms against ${figure(floor.ms)}; ${figure(lines)} lines`
  const worst = `the slowest of ${delays.length} took ${figure(Math.max(...delays))} ms`
  return [
    within('Importing a 200 MB file, against parsing its lines', ours.ms / floor.ms, 3, detail),
    under('Its newest messages, from the start of that import', (await newest).ms, 1000, 'ms'),
    under("The server's added memory meanwhile, at its peak", Math.max(...memory), 100, 'MB'),
    under("Another session's stored command meanwhile, 95th percentile", percentile(delays, 0.95), 100, 'ms', worst),
    { measure: 'Steps of progress shown', value: `${steps}`, target: '10 or more', met: steps >= 10 },
    ...(await afterRestart(server, imported)),
  ]
}

export default async function benchImports() {
  const rows = []
  for (const trial of [listing, importing]) {
    const server = await startServer(undefined, { args: [] })
    rows.push(...(await trial(server).finally(() => server.end())))
  }
  return rows
}
