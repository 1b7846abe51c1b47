// NATS with a stream on disk for each session. It stores every event, and by default syncs every two minutes.
// The publisher waits for no acknowledgement, and clients follow with ordered consumers, which send none.
import { DeliverPolicy, jetstream } from '@nats-io/jetstream'
import { createStream, open } from './nats.js'

export { publisher, start } from './nats.js'

export const create = (address) => createStream(address, 'file')

export async function follow(address, { id }, onEvent) {
  const connection = await open(address)
  const consumer = await jetstream(connection).consumers.get(id, { deliver_policy: DeliverPolicy.New })
  await consumer.consume({ max_messages: 20_000, callback: (message) => onEvent(message.json()) })
  await connection.flush()
  return () => connection.close()
}
