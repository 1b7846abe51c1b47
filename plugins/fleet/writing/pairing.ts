// Pair once: a token, a revocation, a share and a pairing code hold through every member.
import type { FastifyInstance } from 'fastify'
import type { Device, PairRequest } from '../../../schemas/access.ts'
import { Refusal } from '../../../lib/refusal.ts'
import { pair } from '../../access/index.ts'
import type { Storage } from '../../transcript-storage/index.ts'
import type { Parts } from './parts.ts'
import { waitAtMost } from './patience.ts'
import { fingerprint, SharedState, type SharedStore } from './shared-state.ts'

/** The routes that change what is shared. */
const CHANGES_SHARED = /^\/v1\/(pair|devices|tokens|push\/subscription|sessions\/:id\/shares)/
const SPREAD_MS = 3000
/** Anyone may try a code, so only so many tries at a time are passed on to the other members. */
const MAX_CODES_PASSED = 4

interface StoredDevice {
  device: Device
  tokenHash: string
}

const sharedDevices = ({ devices }: Storage): SharedStore => ({
  topic: 'devices',
  removalIsFinal: true,
  list: async () => (await devices.all()).map((value) => ({ key: value.device.id, value })),
  removed: () => devices.revoked(),
  replace(id, before, value) {
    if (!value) return devices.remove(id)
    const { device, tokenHash } = value as StoredDevice
    return before ? devices.update(id, device) : devices.add(device, tokenHash)
  },
})

function sharedKeyValues(storage: Storage, topic: string, removalIsFinal = false): SharedStore {
  const store = storage.keyValues(topic)
  return {
    topic,
    removalIsFinal,
    list: () => store.list(),
    // A change that was made here meanwhile stays, and is sent next.
    replace: (key, before, value) =>
      store.update(key, (now) => (fingerprint(now) === fingerprint(before) ? value : now)),
  }
}

/** Returns the function that brings every member that is there up to date. */
export function addPairing(app: FastifyInstance, { fleet, relay, report }: Parts) {
  const { storage } = app
  const shared = new SharedState(app, fleet, [
    sharedDevices(storage),
    sharedKeyValues(storage, 'shares', true),
    ...['origins', 'push', 'push-subscriptions', 'fleet'].map((topic) => sharedKeyValues(storage, topic)),
  ])
  fleet.listen('shared', () => void shared.sync().catch(report))

  const syncOn = relay.procedure('sync', shared.sync)
  const syncAll = () =>
    shared.sync().then(() => Promise.allSettled(relay.present.map((member) => syncOn(member, undefined))))
  const spread = () => waitAtMost(SPREAD_MS, syncAll())
  app.addHook('onSend', ({ method, routeOptions: { url = '' } }, { statusCode }, _payload, done) => {
    if (method === 'GET' || statusCode >= 400 || !CHANGES_SHARED.test(url)) return done()
    void spread().then(() => done())
  })

  // A code stays with the member that made it, which alone can see to it that it is used once and not guessed.
  const pairOn = relay.procedure('pair', async ({ request, origin }: { request: PairRequest; origin?: string }) => {
    const paired = await pair(storage, request, origin)
    await shared.sync()
    return paired
  })
  let passing = 0
  async function pairElsewhere(request: PairRequest, origin: string | undefined, refusal: Refusal) {
    if (passing >= MAX_CODES_PASSED)
      throw new Refusal(429, 'too_many_tries', 'Too many codes are being tried at once. Try again.', { retry: true })
    passing++
    try {
      return await Promise.any(relay.present.map((member) => pairOn(member, { request, origin })))
    } catch (error) {
      throw (error as AggregateError).errors.find(({ code }) => code === 'origin_not_allowed') ?? refusal
    } finally {
      passing--
    }
  }
  app.addHook<{ Body: PairRequest }>('preHandler', async ({ routeOptions, body, foreignOrigin }, reply) => {
    if (routeOptions.url !== '/v1/pair') return
    const paired = await pair(storage, body, foreignOrigin).catch((refusal: Refusal) => {
      if (refusal.code !== 'invalid_code') throw refusal
      return pairElsewhere(body, foreignOrigin, refusal)
    })
    await app.credentials.recheck()
    return reply.code(201).header('cache-control', 'no-store').send(paired)
  })

  return spread
}
