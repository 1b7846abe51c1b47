import { randomUUID } from 'node:crypto'
import { io } from 'socket.io-client'
import { launchScript } from '../support/contest.js'

const connect = ({ port }, auth) =>
  io(`http://127.0.0.1:${port}`, { auth, transports: ['websocket'], forceNew: true, reconnection: false })
const next = (socket, name) => new Promise((resolve) => socket.once(name, (...values) => resolve(values)))

export const start = () => launchScript(new URL('socket-io-server.js', import.meta.url))

/** History is only recovered, so a client drops out before the first event, and later ones take its place. */
export async function create(address) {
  const id = randomUUID()
  const socket = connect(address, { room: id })
  const [pid, offset] = await next(socket, 'joined')
  const dropped = next(socket, 'disconnect')
  socket.io.engine.close()
  await dropped
  return { id, recovery: { pid, offset } }
}

export async function publisher(address, { id }) {
  const socket = connect(address, { room: id, publisher: true })
  await next(socket, 'connect')
  return { publish: (event) => void socket.emit('event', event), flush: () => socket.emitWithAck('flush') }
}

export async function follow(address, { id }, onEvent) {
  const socket = connect(address, { room: id }).on('event', (event) => onEvent(event))
  await next(socket, 'joined')
  return () => socket.close()
}

export async function whole(address, { recovery }) {
  const events = []
  // What was missed comes before the connection is confirmed.
  const socket = connect(address, recovery).on('event', (event) => events.push(event))
  await next(socket, 'connect')
  return { events, close: () => socket.close() }
}
