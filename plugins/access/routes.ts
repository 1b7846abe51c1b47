import type { FastifyInstance } from 'fastify'
import {
  Device,
  DeviceList,
  DeviceRename,
  NewPairingCode,
  Paired,
  PairingCode,
  PairRequest,
} from '../../schemas/access.ts'
import { IdParams } from '../../schemas/http.ts'
import { Refusal } from '../../lib/refusal.ts'
import { responses, NoContent, typed } from '../requests/index.ts'
import { createPairingCode, pair } from './pairing.ts'
import { deviceName, LOCAL_DEVICE_ID } from './tokens.ts'

const tags = ['Access']

const deviceNotFound = () =>
  new Refusal(404, 'device_not_found', 'There is no device with this id. It may have been revoked already.')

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
    handler: async (request) => ({ devices: await credentials.devices(), current: request.device.id }),
  })

  typed(app).put('/v1/devices/:id/name', {
    schema: {
      tags,
      operationId: 'renameDevice',
      summary: 'Rename a device, or `current`. Events that it has caused keep the old name',
      params: IdParams,
      body: DeviceRename,
      response: responses({ 200: Device }),
    },
    async handler({ params: { id }, body, device }) {
      const renamed = await storage.devices.update(id === 'current' ? device.id : id, { name: deviceName(body.name) })
      if (!renamed) throw deviceNotFound()
      await credentials.recheck()
      return renamed
    },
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
      if (!(await storage.devices.remove(id === 'current' ? device.id : id))) throw deviceNotFound()
      await credentials.recheck()
      return reply.code(204).send(null)
    },
  })
}
