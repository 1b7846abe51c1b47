// Pair once: a token, a revocation, a share and a pairing code hold through every member.
import type { FastifyInstance } from 'fastify'
import { once } from 'node:events'
import type { Device, PairRequest } from '../../../schemas/access.ts'
import { waitAtMost } from '../../../lib/node/wait.ts'
import { Refusal } from '../../../lib/refusal.ts'
import { hashToken, holdsCode, pair } from '../../access/index.ts'
import type { Storage } from '../../transcript-storage/index.ts'
import type { WritingDeps } from './deps.ts'
import { fingerprint, SharedState, type SharedStore } from './shared-state.ts'

/** The routes that change what is shared. */
const CHANGES_SHARED = /^\/v1\/(pair|devices|push\/subscription|sessions\/:id\/shares)/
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
export function addPairing(app: FastifyInstance, { fleet, relay }: WritingDeps) {
  const { storage } = app
  const shared = new SharedState(app, fleet, [
    sharedDevices(storage),
    sharedKeyValues(storage, 'shares', true),
    ...['origins', 'push', 'push-subscriptions', 'fleet'].map((topic) => sharedKeyValues(storage, topic)),
  ])
  fleet.listen('shared', () => void shared.sync().catch(fleet.report))

  // Devices may have been paired or revoked while this server was stopped, so the first tokens wait a moment for the news.
  const firstSync = Promise.race([once(fleet, 'joined').then(shared.sync), once(fleet, 'lost')]).catch(fleet.report)
  let caughtUp: Promise<void> | undefined
  app.addHook('onReady', async () => void (caughtUp = waitAtMost(SPREAD_MS, firstSync)))
  const localHash = hashToken(app.localToken)
  app.credentials.sources.unshift(async (tokenHash) => {
    if (tokenHash !== localHash) await caughtUp
    return undefined
  })

  const syncOn = relay.procedure('sync', shared.sync)
  const syncAll = () =>
    shared.sync().then(() => Promise.allSettled(relay.reachable.map((member) => syncOn(member, undefined))))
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
  const holdsCodeOn = relay.procedure('holds-code', (code: string) => holdsCode(storage, code))
  const holderOf = (code: string) =>
    Promise.any(relay.reachable.map(async (member) => ((await holdsCodeOn(member, code)) ? member : Promise.reject())))

  let passing = 0
  /** A right code goes to its maker alone. A wrong one counts as a try on every member. */
  async function pairAnywhere(request: PairRequest, origin: string | undefined) {
    const pairHere = () => pair(storage, request, origin)
    if (await holdsCode(storage, request.code)) return pairHere()
    if (passing >= MAX_CODES_PASSED)
      return pairHere().catch(() => {
        throw new Refusal(429, 'too_many_tries', 'Too many codes are being tried at once. Try again.', { retry: true })
      })
    passing++
    try {
      const holder = await holderOf(request.code).catch(() => undefined)
      if (holder) return await pairOn(holder, { request, origin })
      const tries = [pairHere(), ...relay.reachable.map((member) => pairOn(member, { request, origin }))]
      return await Promise.any(tries).catch(({ errors }: AggregateError) => Promise.reject(errors[0]))
    } finally {
      passing--
    }
  }
  app.addHook<{ Body: PairRequest }>('preHandler', async ({ routeOptions, body, foreignOrigin }, reply) => {
    if (routeOptions.url !== '/v1/pair') return
    const paired = await pairAnywhere(body, foreignOrigin)
    await app.credentials.recheck()
    return reply.code(201).header('cache-control', 'no-store').send(paired)
  })

  return spread
}
