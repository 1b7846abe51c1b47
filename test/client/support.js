import WebSocket, { WebSocketServer } from 'ws'
import { Client } from '#src/client/index.js'
import { startProxy } from '../support/proxy.js'
import { CheckedWebSocket } from '../support/socket.js'
import { standIn } from '../support/stand-in.js'
import { until } from '../support/wait.js'

export const event = (pos, type, fields) => ({ type, pos, ts: 1000 + pos, ...fields })
export const init = event(1, 'session_init', { agent: 'demo', cwd: '/project' })

export const envelope = (events, fields) => ({
  type: 'structured_replay',
  seq: 0,
  last: true,
  truncated: false,
  running: false,
  oldest: 1,
  resumed: false,
  events,
  ...fields,
})

/** A client that retries quickly, and is closed with the test. */
export function connect(t, { url, token = 'token', WebSocket = CheckedWebSocket }, { timing, ...options } = {}) {
  const client = new Client({ url, token, WebSocket, timing: { retryMin: 10, retryMax: 80, ...timing }, ...options })
  t.teardown(() => client.close())
  return client
}

/** A client with a network of its own to break. */
export async function connectThroughProxy(t, server, options) {
  const proxy = await startProxy(t, server.url)
  const again = () => connect(t, { url: proxy.url, token: server.token }, options)
  return { proxy, client: again(), again }
}

/** A request has a stamp only if it was read back after it was resolved. */
const unstamped = (events) => events.map((event) => ({ ...event, stamp: undefined }))

export const textsOf = ({ items }, kind) => items.flatMap((item) => (item.kind === kind ? item.event.text : []))

/** Waits until a conversation has caught up, and asserts that it has the server's whole transcript. */
export async function assertCurrent(t, server, chat) {
  const transcript = await server.transcript(chat.id)
  await viewWhen(chat, ({ live, head }) => live && head >= transcript.length)
  t.strictSame(unstamped(chat.view.events), unstamped(transcript))
}

/** The view, once `check` holds. Unlike the library's `until`, it gives up. */
export const viewWhen = (source, check) => until(() => check(source.view) && source.view, String(check))

/** A server that says what the test tells it to: what a later version might, or in an order that is hard to provoke. */
export async function startPeer(t, respond = async () => ({})) {
  const sockets = []
  const { server, url } = await standIn(t, async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString()
    const { status = 200, json = {}, text } = await respond(request, body)
    response.writeHead(status).end(text ?? JSON.stringify(json))
  })
  new WebSocketServer({ server }).on('connection', (socket, { url }) => {
    const commands = []
    socket.on('message', (data) => commands.push(JSON.parse(data)))
    const say = (...frames) => frames.forEach((frame) => socket.send(JSON.stringify(frame)))
    sockets.push({ socket, url, commands, say })
  })
  t.teardown(() => sockets.forEach(({ socket }) => socket.terminate()))
  // Its frames need fit no schema, so its clients get a plain WebSocket.
  return { url, WebSocket, sockets, socket: (index) => until(() => sockets[index]) }
}
