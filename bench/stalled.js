// What readers that have stopped reading cost the server during a very large turn.
import { once } from 'node:events'
import { WebSocket } from 'ws'
import { residentMB } from '../test/support/processes.js'
import { startServer } from '../test/support/server.js'
import { until } from '../test/support/wait.js'

const READERS = 20
const TURN_MB = 60
const TARGET_MB = 50
/** Just under the size at which an event becomes a blob, so that every byte is due to every reader. */
const BLOCK = 15_000

/** It attaches, stops reading, and counts the events that come in order once it reads again. */
async function stalledReader(server, id) {
  const url = `${server.url.replace('http', 'ws')}/v1/sessions/${id}/socket`
  const ws = new WebSocket(url, { headers: { authorization: `Bearer ${server.token}` } })
  const reader = { ws, pos: 0 }
  ws.on('message', (data) => {
    const frame = JSON.parse(data)
    for (const { pos } of frame.events ?? [frame]) if (pos === reader.pos + 1) reader.pos = pos
  })
  await once(ws, 'message')
  ws.pause()
  return reader
}

/** The peak resident memory of the server during the turn. It fails unless a reader that comes back gets all of it. */
async function turnWith(count) {
  const server = await startServer()
  const readers = []
  let peak = 0
  const sampling = setInterval(() => (peak = Math.max(peak, residentMB(server.pid))), 20)
  try {
    const session = await server.createSession()
    await server.command(session.id, { type: 'send', id: 'go', text: 'go' })
    const agent = await server.puppet(session)
    await agent.take()
    while (readers.length < count) readers.push(await stalledReader(server, session.id))
    for (let block = 0; block < (TURN_MB * 1e6) / BLOCK; block++) await agent.text(`${block}`.padEnd(BLOCK, ' text'))
    await agent.end()
    await until(async () => !(await server.session(session.id)).running, 'the turn to end', 300_000)
    clearInterval(sampling)

    const { head } = await server.session(session.id)
    const [reader] = readers
    reader?.ws.resume()
    if (reader) await until(() => reader.pos === head, 'a stalled reader to catch up', 300_000)
    return peak
  } finally {
    clearInterval(sampling)
    for (const { ws } of readers) ws.terminate()
    await server.end()
  }
}

export default async function benchStalled() {
  const alone = await turnWith(0)
  const stalled = await turnWith(READERS)
  return [
    {
      measure: `Peak memory that ${READERS} stalled readers of a ${TURN_MB} MB turn add to the server`,
      value: `${(stalled - alone).toFixed(0)} MB (${stalled.toFixed(0)} with them, ${alone.toFixed(0)} with none)`,
      target: `under ${TARGET_MB} MB`,
      met: stalled - alone < TARGET_MB,
    },
  ]
}
