import type { FastifyInstance } from 'fastify'
import { DeviceList, NewPairingCode, Paired, PairingCode, PairRequest } from '../../schemas/access.ts'
import { IdParams } from '../../schemas/http.ts'
import { Refusal } from '../../lib/refusal.ts'
import { responses, NoContent, typed } from '../requests/index.ts'
import { createPairingCode, pair } from './pairing.ts'
import { LOCAL_DEVICE_ID } from './tokens.ts'

const tags = ['Access']

export async function addAccessRoutes(app: FastifyInstance) {
  const { storage, credentials } = app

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
      await credentials.recheck()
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
      await credentials.recheck()
      return reply.code(204).send(null)
    },
  })
}
