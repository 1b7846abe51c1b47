import { randomInt, randomUUID } from 'node:crypto'
import type { Paired, PairingCode, PairRequest } from '../../schemas/access.ts'
import { Refusal } from '../../lib/refusal.ts'
import type { Storage } from '../transcript-storage/index.ts'
import type { Address } from './address.ts'
import { invitedOrigins, originRefused } from './guard.ts'
import { createToken, deviceName, hashToken, unusedName } from './tokens.ts'

/** Crockford's base 32, which has no two characters that look alike. */
const ALPHABET = '0123456789ABCDEFGHJKMNPQRSTVWXYZ'
const LIFETIME_MS = 10 * 60_000
const MAX_WRONG_TRIES = 5
const MAX_LIVE_CODES = 20

interface Pending {
  hash: string
  /** The id that the device will get. */
  deviceId?: string
  expiresAt: number
  wrongTries: number
  /** The foreign app that it is for. */
  origin?: string
  /** The id of the paired device that made it. It is good only while that device is. */
  madeBy?: string
}

// They are stored, so that the command line can add one while the server runs.
const codesIn = (storage: Storage) => storage.keyValues<Pending[]>('pairing')
const alive = (codes: Pending[] = []) =>
  codes.filter((code) => code.expiresAt > Date.now() && code.wrongTries < MAX_WRONG_TRIES)

/** Takes a code however it was typed or pasted: in full-width letters, with any kind of dash, or as the whole link. */
function hashOf(given: string) {
  const text = given.normalize('NFKC').toUpperCase()
  const code = /[#&]PAIR=([\w-]+)/.exec(text)?.[1] ?? text
  return hashToken(
    code
      .replace(/[^0-9A-Z]/g, '')
      .replace(/O/g, '0')
      .replace(/[IL]/g, '1'),
  )
}

function originOf(address: string): string {
  if (/^https?:\/\//i.test(address) && URL.canParse(address)) return new URL(address).origin
  throw new Refusal(400, 'invalid_url', "The app's address looks like https://laptop.example.com.")
}

export async function createPairingCode(
  storage: Storage,
  address: Address,
  { origin: app, madeBy }: Pick<Pending, 'origin' | 'madeBy'> = {},
): Promise<PairingCode> {
  const origin = app === undefined ? undefined : originOf(app)
  if (origin) await invitedOrigins(storage).set(origin, true)
  const half = () => Array.from({ length: 4 }, () => ALPHABET[randomInt(ALPHABET.length)]).join('')
  const code = `${half()}-${half()}`
  const expiresAt = Date.now() + LIFETIME_MS
  const deviceId = randomUUID()
  const pending = { hash: hashOf(code), deviceId, expiresAt, wrongTries: 0, origin, madeBy }
  await codesIn(storage).update('codes', (codes) => [...alive(codes), pending].slice(-MAX_LIVE_CODES))
  const linkAt = (base: string) => `${base}/#pair=${code}`
  const { phoneUrl } = address.describe()
  return {
    code,
    link: linkAt(address.publicUrl ?? address.localUrl),
    phoneLink: phoneUrl && linkAt(phoneUrl),
    expiresAt,
    deviceId,
  }
}

/** It counts no try, so the caller must go on to `pair` whatever the answer. */
export const holdsCode = async (storage: Storage, code: string) =>
  alive(await codesIn(storage).get('codes')).some((pending) => pending.hash === hashOf(code))

/** A wrong try counts against every live code, since it could have been a guess at any of them. */
export async function pair(storage: Storage, request: PairRequest, foreignOrigin?: string): Promise<Paired> {
  const name = deviceName(request.name)
  const given = hashOf(request.code)
  let found: Pending | undefined
  const fits = () => found && (foreignOrigin === undefined || foreignOrigin === found.origin)
  // With no code to guess, a stranger's tries cost no write.
  if (alive(await codesIn(storage).get('codes')).length > 0) {
    const devices = new Set((await storage.devices.list()).map(({ id }) => id))
    await codesIn(storage).update('codes', (codes) => {
      const live = alive(codes).filter(({ madeBy }) => madeBy === undefined || devices.has(madeBy))
      found = live.find((code) => code.hash === given)
      if (fits()) return live.filter((code) => code !== found)
      return live.map((code) => ({ ...code, wrongTries: code.wrongTries + 1 }))
    })
  }
  if (fits()) {
    const freeName = unusedName(name, await storage.devices.list())
    return createToken(storage, freeName, { origin: found?.origin }, found?.deviceId)
  }
  if (found && foreignOrigin) throw originRefused(foreignOrigin)
  throw new Refusal(403, 'invalid_code', 'That code is wrong, used or expired. Get a new one with `holdfast pair`.')
}
