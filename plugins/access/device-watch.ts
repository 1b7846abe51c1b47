import type { FastifyInstance } from 'fastify'
import { CLOSE_CODES } from '../../schemas/transport.ts'
import { LOCAL_DEVICE_ID } from './tokens.ts'

/** The command line adds devices from another process, so the list is looked at from time to time. */
const LOOK_EVERY_MS = 2000

/** Announces new devices on every socket, and closes the sockets of revoked ones. Returns the way to look right now. */
export async function watchDevices(app: FastifyInstance): Promise<() => Promise<void>> {
  let known = new Set((await app.storage.devices.list()).map(({ id }) => id))

  async function look() {
    const devices = await app.storage.devices.list()
    for (const device of devices) if (!known.has(device.id)) app.sockets.broadcast({ type: 'device_added', device })
    known = new Set(devices.map(({ id }) => id))
    for (const peer of app.sockets.peers) {
      if (peer.open && peer.deviceId !== LOCAL_DEVICE_ID && !known.has(peer.deviceId)) {
        peer.close(CLOSE_CODES.revoked, 'This device was revoked')
      }
    }
  }

  const timer = setInterval(() => void look().catch((error: unknown) => app.log.error(error)), LOOK_EVERY_MS).unref()
  app.addHook('onClose', async () => clearInterval(timer))
  return look
}
