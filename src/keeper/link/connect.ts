import { once } from 'node:events'
import { connect, type OnReadOpts } from 'node:net'
import type { KeeperRecord, ToKeeper } from '../../../schemas/keeper.ts'
import { withShortAddress } from '../address.ts'
import { toLine } from '../lines.ts'

/** Opens a connection to a keeper, confirming `seq`. Its errors show as its end. */
export async function connectToKeeper({ address, secret }: KeeperRecord, seq: number, onread?: OnReadOpts) {
  const socket = withShortAddress(address, (path) => connect({ path, onread })).on('error', () => {})
  await once(socket, 'connect')
  socket.write(toLine({ type: 'hello', secret, seq } satisfies ToKeeper))
  return socket
}

/** Whether a keeper takes a connection and then says nothing. It is asked on a new one, which no backlog holds up. */
export async function isFrozen(record: KeeperRecord, patienceMs: number) {
  const socket = await connectToKeeper(record, 0).catch(() => undefined)
  if (!socket) return false
  const frozen = await new Promise<boolean>((resolve) => {
    socket.once('data', () => resolve(false))
    socket.once('close', () => resolve(false))
    // If it was this process that stalled, the answer is waiting and gets read first.
    socket.setTimeout(patienceMs, () => setImmediate(resolve, true)).unref()
  })
  socket.destroy()
  return frozen
}
