// History comes from JetStream, in memory. Live events take plain subscriptions and are not kept: NATS at its fastest.
import { jetstream, jetstreamManager } from '@nats-io/jetstream'
import { connect } from '@nats-io/transport-node'
import { randomUUID } from 'node:crypto'
import { tempFolder } from '../../test/support/folders.js'
import { launch } from '../support/contest.js'

export const open = ({ port }) => connect({ servers: `127.0.0.1:${port}` })

export async function start() {
  const args = ['--addr', '127.0.0.1', '--port', '-1', '--jetstream', '--store_dir', tempFolder()]
  const { port, ...server } = await launch('nats-server', args, /client connections on \S+:(\d+)[^]*is ready/)
  return { ...server, address: { port } }
}

export async function createStream(address, storage) {
  const id = randomUUID()
  const connection = await open(address)
  await (await jetstreamManager(connection)).streams.add({ name: id, subjects: [id], storage })
  await connection.close()
  return { id }
}

export const create = (address, { live = false } = {}) =>
  live ? { id: randomUUID() } : createStream(address, 'memory')

export async function publisher(address, { id }) {
  const connection = await open(address)
  return { publish: (event) => connection.publish(id, JSON.stringify(event)), flush: () => connection.flush() }
}

export async function follow(address, { id }, onEvent) {
  const connection = await open(address)
  connection.subscribe(id, { callback: (_error, message) => onEvent(message.json()) })
  await connection.flush()
  return () => connection.close()
}

export async function whole(address, { id }) {
  const connection = await open(address)
  const consumer = await jetstream(connection).consumers.get(id)
  const events = []
  await new Promise((resolve) => {
    const callback = (message) => events.push(message.json()) && message.info.pending === 0 && resolve()
    void consumer.consume({ max_messages: 20_000, callback })
  })
  return { events, close: () => connection.close() }
}
