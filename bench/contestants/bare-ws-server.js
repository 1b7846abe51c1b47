// The limit: no token, no validation, no storage. History is kept as ready buffers of whole blocks.
import { WebSocketServer } from 'ws'
import { Content } from '../support/content.js'

const FRAME_BYTES = 256 * 1024
const sessions = new Map()

function framesOf(items) {
  const frames = [[]]
  let bytes = 0
  for (const json of items.map((item) => JSON.stringify(item))) {
    if ((bytes += json.length) > FRAME_BYTES) bytes = frames.push([]) && json.length
    frames.at(-1).push(json)
  }
  return [...frames, []].map((frame) => Buffer.from(`[${frame.join()}]`))
}

const server = new WebSocketServer({ host: '127.0.0.1', port: 0 }, () => console.log(`port ${server.address().port}`))
server.on('connection', (socket, { url }) => {
  const [, role, id] = url.split('/')
  if (!sessions.has(id)) sessions.set(id, { content: new Content() })
  const session = sessions.get(id)
  if (role === 'record') return socket.on('message', (data) => (session.frames ??= []).push(data))
  if (role === 'publish') return socket.on('message', (data) => session.content.add(JSON.parse(data)))
  for (const frame of (session.frames ??= framesOf(session.content.items))) socket.send(frame, { binary: false })
})
