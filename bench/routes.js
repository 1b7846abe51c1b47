// Every route and command at a usual size and at ten times it, the slowest first, and how long each holds the event loop.
// Imports, search and the terminal's socket are not here: the first two have benchmarks of their own.
import { randomBytes, randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import WebSocket from 'ws'
import { createToken } from '#plugins/access/tokens.js'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import { tempFolder } from '../test/support/folders.js'
import { storeSession } from '../test/support/logs.js'
import { numbered, repository } from '../test/support/repository.js'
import { startServer } from '../test/support/server.js'
import { Content } from './support/content.js'
import * as corpus from './support/corpus.js'
import { figure, interleaved, timed } from './support/measure.js'
import { editInTurn, storeCosts } from './support/used.js'

const USUAL = { sessions: 1000, turns: 200, devices: 10, blobBytes: 3e6, messageBytes: 3e5, files: 20, shares: 15 }
const BLOCK_TARGET_MS = 50
/** The server's own gauge looks this often, so that much is in each reading. */
const GAUGE_MS = 10

async function stage(times) {
  const size = Object.fromEntries(Object.entries(USUAL).map(([name, amount]) => [name, amount * times]))
  const data = join(tempFolder(), 'data')
  const storage = openStorage(data, { mayMigrate: true })
  const many = (length, make) => Promise.all(Array.from({ length }, make))
  const turn = Content.of(corpus.session(1)).items
  const short = await many(size.sessions, (_, n) => storeSession(storage, turn, { pinned: n % 20 === 0 || undefined }))
  await storeCosts(storage, short)
  const long = await storeSession(storage, Content.of(corpus.session(size.turns)).items, { cwd: tempFolder() })
  const devices = await many(size.devices, () => createToken(storage, 'Phone'))
  storage.close()

  const server = await startServer(undefined, { data, flags: { terminal: true } })
  const files = (word) =>
    Object.fromEntries(Array.from({ length: size.files }, (_, n) => [`${n}.txt`, numbered(200, word)]))
  const project = repository(files('old'))
  const reviewed = await server.createSession({ cwd: project.root })
  const changes = `/v1/sessions/${reviewed.id}`
  await server.call('GET', `${changes}/changes`)
  project.write(files('new'))

  const [edited, shipped] = [repository(files('old')), repository(files('old'))]
  shipped.git('config', 'user.name', 'Test')
  shipped.git('config', 'user.email', 'test@example.com')
  const editor = await server.working({ cwd: edited.root })
  const turnEnd = await editInTurn(editor, () => edited.write(files('new')))
  const shipper = await server.createSession({ cwd: shipped.root })

  async function ask(method, path, body, token) {
    const bytes = body instanceof Buffer
    const headers = { 'content-type': bytes ? 'application/octet-stream' : 'application/json' }
    const response = await server.fetch(path, { method, headers, token, body: bytes ? body : JSON.stringify(body) })
    if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`)
    for await (const _ of response.body ?? []);
  }
  async function listen(path, isLast = () => true) {
    const socket = new WebSocket(server.url + path, { headers: { authorization: `Bearer ${server.token}` } })
    await (isLast
      ? new Promise((resolve) => socket.on('message', (data) => isLast(data) && resolve()))
      : once(socket, 'open'))
    socket.terminate()
  }
  const at = `/v1/sessions/${long.id}`
  const file = randomBytes(size.blobBytes)
  const uploaded = await server.fetch(`${at}/blobs`, { method: 'POST', body: file })
  const shares = await many(size.shares, () => server.call('POST', `${at}/shares`, {}))
  const working = await server.working()
  const command = (fields) => sendTo({ ask }, working, fields)
  return {
    ...size,
    ...(await uploaded.json()),
    server,
    ask,
    listen,
    command,
    at,
    changes,
    file,
    short,
    devices,
    project,
    working,
    long,
    shares,
    editor,
    turnEnd,
    turn: `/v1/sessions/${editor.id}`,
    git: `/v1/sessions/${shipper.id}/git`,
    changeShipped: () => shipped.write(files(randomUUID())),
  }
}

const get = (path) => (on) => on.ask('GET', typeof path === 'string' ? path : path(on))
const replayed = (data) => data.subarray(0, 60).includes('"last":true')

const post = (path, body) => (on) => on.ask('POST', path(on), body)
const sendTo = ({ ask }, { id }, fields) => ask('POST', `/v1/sessions/${id}/commands`, { id: randomUUID(), ...fields })
const headOf = async ({ server }, { id }) => (await server.session(id)).head

/** A call, or an untimed step and the call that takes its result. */
const CALLS = {
  'GET /healthz': get('/healthz'),
  'GET /v1/server': get('/v1/server'),
  'GET /v1/addresses': get('/v1/addresses'),
  'GET /docs': get('/docs'),
  'GET /': get('/'),
  'GET /v1/push': get('/v1/push'),
  'GET /v1/devices': get('/v1/devices'),
  'GET /v1/disk': get('/v1/disk'),
  'GET /v1/folders': get(({ project }) => `/v1/folders?path=${project.root}`),
  'GET /v1/recent-folders': get('/v1/recent-folders'),
  'GET /v1/sessions': get('/v1/sessions'),
  'GET /v1/sessions, by a rare status': get('/v1/sessions?status=stopping'),
  'GET /v1/sessions, by a rare folder': get(({ project }) => `/v1/sessions?folder=${project.root}`),
  'GET /v1/sessions, by id prefix': get(({ short }) => `/v1/sessions?idPrefix=${short[0].id.slice(0, 6)}`),
  'GET /v1/sessions, the inbox': get('/v1/sessions?inbox=true&limit=1000'),
  'GET /v1/costs': get('/v1/costs?timeZone=Europe/Paris'),
  'GET outline': get(({ at }) => `${at}/outline?limit=1000`),
  'GET transcript, folded': get(({ at }) => `${at}/transcript?folded=true`),
  'GET transcript, folded, as a viewer': ({ ask, at, shares }) =>
    ask('GET', `${at}/transcript?folded=true`, undefined, shares[0].link.split('#share=')[1]),
  'GET shares': get(({ at }) => `${at}/shares`),
  'POST a share': post(({ at }) => `${at}/shares`, {}),
  'DELETE a share': ({ ask, at, shares }) => ask('DELETE', `${at}/shares/${shares.pop().id}`),
  'GET files, by name': get(({ changes }) => `${changes}/files?q=1tx`),
  'GET files, a folder': get(({ changes }) => `${changes}/files?folder=`),
  'GET raw': get(({ changes }) => `${changes}/raw?path=1.txt`),
  'GET version': get(({ changes }) => `${changes}/version?path=1.txt&side=before`),
  "GET a turn's changes": get(({ turn, turnEnd }) => `${turn}/changes?turn=${turnEnd.pos}`),
  'GET rewind': get(({ turn, turnEnd }) => `${turn}/rewind?to=${turnEnd.pos}`),
  'GET git': [(on) => on.changeShipped(), get(({ git }) => `${git}?draft=true`)],
  'POST git: commit': [
    (on) => on.changeShipped(),
    ({ ask, git }) => ask('POST', git, { id: randomUUID(), action: 'commit', message: 'Change' }),
  ],
  'GET a session': get(({ at }) => at),
  'GET controls': get(({ at }) => `${at}/controls`),
  'GET terminal': get(({ changes }) => `${changes}/terminal`),
  'GET transcript, a page': get(({ at }) => `${at}/transcript?before=1000`),
  'GET transcript, the largest page': get(({ at }) => `${at}/transcript?bytes=8388608`),
  'GET transcript, whole': get(({ at }) => `${at}/transcript`),
  'GET export, Markdown': get(({ at }) => `${at}/export?format=markdown`),
  'GET export, NDJSON': get(({ at }) => `${at}/export?format=ndjson`),
  'GET a blob': get(({ at, blob }) => `${at}/blobs/${blob}`),
  'GET changes': get(({ changes }) => `${changes}/changes`),
  'GET diff': get(({ changes }) => `${changes}/diff?path=1.txt`),
  'GET file': get(({ changes }) => `${changes}/file?path=1.txt`),
  'Attach, a full ring': ({ listen, at }) => listen(`${at}/socket`, replayed),
  'Attach, a full ring, compressed': ({ listen, at }) => listen(`${at}/socket?compress=true`, replayed),
  'Open the list socket': ({ listen }) => listen('/v1/socket?waiting=true', null),
  'POST a blob': ({ ask, at, file }) => ask('POST', `${at}/blobs`, file.fill(randomUUID(), 0, 36)),
  'POST /v1/sessions': ({ ask }) => ask('POST', '/v1/sessions', { agent: 'demo', cwd: tempFolder() }),
  'POST /v1/sessions, with a worktree': ({ ask, project }) =>
    ask('POST', '/v1/sessions', { agent: 'demo', cwd: project.root, worktree: true }),
  async 'Make a code and pair'({ server }) {
    const { code } = await server.call('POST', '/v1/pairing-codes')
    await server.call('POST', '/v1/pair', { code, name: 'Phone' })
  },
  'DELETE a device': ({ ask, devices }) => ask('DELETE', `/v1/devices/${devices.pop().device.id}`),
  'DELETE a session, until it is wiped': ({ ask, short }) => ask('DELETE', `/v1/sessions/${short.pop().id}`),
  'DELETE a session, without waiting': ({ ask, short }) => ask('DELETE', `/v1/sessions/${short.pop().id}?wait=false`),
  'Command: configure': ({ command }) => command({ type: 'configure', title: randomUUID() }),
  'Command: mark as read': (on) => sendTo(on, on.short[0], { type: 'configure', read: (on.read = (on.read ?? 0) + 1) }),
  // The first goes back before the turn, and each later one takes back the one before.
  'Command: rewind the files': [
    (on) => headOf(on, on.editor),
    (on, to) => sendTo(on, on.editor, { type: 'rewind', to, conversation: false }),
  ],
  'POST fork': post(({ at }) => `${at}/fork`, {}),
  'Command: rewind the conversation': [
    (on) => headOf(on, on.long),
    (on, to) => sendTo(on, on.long, { type: 'rewind', to, files: false }),
  ],
  'Command: resume_queue': ({ command }) => command({ type: 'resume_queue' }),
  'Command: interrupt': ({ command }) => command({ type: 'interrupt', seen: 1 }),
  async 'Commands: send a long message, and cancel it'({ command, messageBytes }) {
    const id = randomUUID()
    await command({ type: 'send', id, text: 'Some words. '.repeat(messageBytes / 12) })
    await command({ type: 'cancel', messageId: id })
  },
  async 'Command: answer, with its request'({ command, working: { agent, client } }) {
    const id = randomUUID()
    await Promise.all([once(client.ws, 'message'), agent.ask(id)])
    await command({ type: 'answer', approvalId: id, optionId: 'yes' })
  },
}

/** The longest that the event loop was held since the last look. */
async function heldMs({ server }) {
  await sleep(2 * GAUGE_MS)
  const metrics = await (await server.fetch('/metrics')).text()
  return Math.max(0, Number(metrics.match(/^nodejs_eventloop_lag_max_seconds (.+)$/m)[1]) * 1000 - GAUGE_MS)
}

export default async function benchRoutes({ only = /./ } = {}) {
  const stages = { usual: await stage(1), tenfold: await stage(10) }
  const rows = []
  try {
    for (const [measure, steps] of Object.entries(CALLS)) {
      if (!only.test(measure)) continue
      const [call, prepare] = [steps].flat().reverse()
      const trial = (on) => async () => {
        const prepared = await prepare?.(on)
        return timed(() => call(on, prepared))
      }
      await heldMs(stages.tenfold)
      const { usual, tenfold } = await interleaved(
        { usual: trial(stages.usual), tenfold: trial(stages.tenfold) },
        { rounds: 5 },
      )
      const held = await heldMs(stages.tenfold)
      rows.push({
        measure,
        ms: tenfold.ms,
        value: `${figure(usual.ms)} ms, and ${figure(tenfold.ms)} ms at ten times; held the loop for ${Math.round(held)} ms`,
        target: `under ${BLOCK_TARGET_MS} ms held`,
        met: held < BLOCK_TARGET_MS,
      })
    }
    return rows.sort((a, b) => b.ms - a.ms)
  } finally {
    await Promise.all(Object.values(stages).map(({ server }) => server.end()))
  }
}
