import type { FastifyInstance } from 'fastify'
import { DeviceList, NewPairingCode, Paired, PairingCode, PairRequest } from '../../schemas/access.ts'
import { IdParams } from '../../schemas/http.ts'
import { CLOSE_CODES } from '../../schemas/transport.ts'
import { Refusal } from '../../lib/refusal.ts'
import { responses, NoContent, typed } from '../requests/index.ts'
import { createPairingCode, pair } from './pairing.ts'
import { LOCAL_DEVICE_ID } from './tokens.ts'

const tags = ['Access']
/** The command line adds devices from another process, so the list is polled. */
const POLL_MS = 2000

/** Announces new devices on every socket, and closes the sockets of revoked ones. Returns a function that polls now. */
async function watchDevices(app: FastifyInstance): Promise<() => Promise<void>> {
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

  const timer = setInterval(() => void look().catch((error: unknown) => app.log.error(error)), POLL_MS).unref()
  app.addHook('onClose', async () => clearInterval(timer))
  return look
}

export async function addAccessRoutes(app: FastifyInstance) {
  const { storage } = app
  const devicesChanged = await watchDevices(app)

  typed(app).post('/v1/pair', {
    config: { open: true },
    bodyLimit: 4096,
    schema: {
      tags,
      operationId: 'pair',
      summary: 'Redeem a pairing code for a token',
      body: PairRequest,
      response: responses({ 201: Paired }),
    },
    async handler(request, reply) {
      const paired = await pair(storage, request.body, request.foreignOrigin)
      await devicesChanged()
      return reply.code(201).header('cache-control', 'no-store').send(paired)
    },
  })

  typed(app).post('/v1/pairing-codes', {
    schema: {
      tags,
      operationId: 'createPairingCode',
      summary: 'Make a code with which another device can pair',
      body: NewPairingCode,
      response: responses({ 201: PairingCode }),
    },
    async preValidation(request) {
      request.body ??= {}
    },
    async handler({ body: { origin }, device }, reply) {
      const madeBy = device.id === LOCAL_DEVICE_ID ? undefined : device.id
      return reply.code(201).send(await createPairingCode(storage, app.address, { origin, madeBy }))
    },
  })

  typed(app).get('/v1/devices', {
    schema: {
      tags,
      operationId: 'listDevices',
      summary: 'List the paired devices',
      response: responses({ 200: DeviceList }),
    },
    handler: async (request) => ({ devices: await storage.devices.list(), current: request.device.id }),
  })

  typed(app).delete('/v1/devices/:id', {
    schema: {
      tags,
      operationId: 'revokeDevice',
      summary: 'Revoke a device and close its sockets. The id `current` means the one that asks',
      params: IdParams,
      response: responses({ 204: NoContent }),
    },
    async handler({ params: { id }, device }, reply) {
      if (!(await storage.devices.remove(id === 'current' ? device.id : id))) {
        throw new Refusal(404, 'device_not_found', 'There is no device with this id. It may have been revoked already.')
      }
      await devicesChanged()
      return reply.code(204).send(null)
    },
  })
}
