import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import WebSocket from 'ws'
import { launchScript } from '../support/contest.js'

export const start = () => launchScript(new URL('bare-ws-server.js', import.meta.url))
export const create = () => ({ id: randomUUID() })

export async function publisher({ port }, { id }) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}/publish/${id}`)
  await once(socket, 'open')
  return {
    publish: (event) => socket.send(JSON.stringify(event)),
    flush: () => (socket.ping(), once(socket, 'pong')),
  }
}

export const whole = ({ port }, { id }) =>
  new Promise((resolve) => {
    const socket = new WebSocket(`ws://127.0.0.1:${port}/whole/${id}`)
    const pages = []
    socket.on('message', (data) => {
      pages.push(JSON.parse(data))
      if (pages.at(-1).length === 0) resolve({ events: pages.flat(), close: () => socket.terminate() })
    })
  })

/** A session that sends exactly these frames. */
export async function recorded({ port }, frames) {
  const session = create()
  const socket = new WebSocket(`ws://127.0.0.1:${port}/record/${session.id}`)
  await once(socket, 'open')
  for (const frame of frames) socket.send(frame)
  socket.close()
  await once(socket, 'close')
  return session
}

/** Resolves, with the way to close, once the last envelope of a recorded replay is parsed. */
export const replay = ({ port }, { id }) =>
  new Promise((resolve) => {
    const socket = new WebSocket(`ws://127.0.0.1:${port}/replay/${id}`)
    socket.on('message', (data) => JSON.parse(data).last && resolve(() => socket.terminate()))
  })
