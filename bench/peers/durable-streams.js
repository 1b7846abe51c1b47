import { DurableStream, IdempotentProducer, stream } from '@durable-streams/client'
import { randomUUID } from 'node:crypto'
import { launchScript } from '../support/contest.js'

const contentType = 'application/json'
const urlOf = ({ port }, { id }) => `http://127.0.0.1:${port}/${id}`
const encoding = (compress) => ({ 'accept-encoding': compress ? 'gzip' : 'identity' })

export const start = () => launchScript(new URL('durable-streams-server.js', import.meta.url))

export async function create(address) {
  const session = { id: randomUUID() }
  await DurableStream.create({ url: urlOf(address, session), contentType })
  return session
}

export async function publisher(address, session) {
  const handle = new DurableStream({ url: urlOf(address, session), contentType })
  const producer = new IdempotentProducer(handle, 'agent', { lingerMs: 1, onError: console.error })
  return { publish: (event) => producer.append(JSON.stringify(event)), flush: () => producer.flush() }
}

export async function follow(address, session, onEvent) {
  const response = await stream({ url: urlOf(address, session), offset: 'now', live: 'sse', headers: encoding(false) })
  return response.subscribeJson(({ items }) => items.forEach((event) => onEvent(event)))
}

export async function whole(address, session, { compress = false } = {}) {
  const response = await stream({ url: urlOf(address, session), live: false, headers: encoding(compress) })
  // Its own `json()` overflows the stack on the long session.
  return { events: JSON.parse(await response.text()), close() {} }
}
