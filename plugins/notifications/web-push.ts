import { ECDH, generateKeyPairSync } from 'node:crypto'
import type { Notification, PushSubscription } from '../../schemas/notifications.ts'
import type { Address } from '../access/index.ts'
import { Refusal } from '../../lib/refusal.ts'
import { toJson } from '../../lib/text.ts'
import type { KeyValueStore, Storage } from '../transcript-storage/index.ts'
import { post } from './post.ts'
import { VapidTokens, type Keys } from './vapid.ts'

/** Those of Chromium, Firefox, Safari and Edge. */
const PUSH_HOSTS =
  /^(fcm\.googleapis\.com|jmt17\.google\.com|[\w.-]+\.(push\.services\.mozilla\.com|push\.apple\.com|notify\.windows\.com))$/
const CURVE = 'prime256v1'
const KEEP_SECONDS = 24 * 3600
/** Push services want a contact, and Apple's refuses one on localhost. */
const NO_CONTACT = 'mailto:holdfast@example.com'

function newKeys(): Keys {
  const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: CURVE })
  const point = publicKey.export({ type: 'spki', format: 'der' }).subarray(-65)
  return { publicKey: point.toString('base64url'), privateKey: `${privateKey.export({ format: 'jwk' }).d}` }
}

function checkEndpoint(endpoint: string) {
  const url = URL.parse(endpoint)
  if (url?.protocol === 'https:' && PUSH_HOSTS.test(url.host) && !url.username && !url.password) return url.href
  const message =
    'Pushes go only to the services of Google, Mozilla, Apple and Microsoft. For another, use --notify-url.'
  throw new Refusal(400, 'unknown_push_service', message)
}

function checkKeys({ p256dh, auth }: PushSubscription['keys']) {
  try {
    const point = ECDH.convertKey(p256dh, CURVE, 'base64url', 'base64url').toString()
    const secret = Buffer.from(auth, 'base64url')
    if (point && secret.length === 16) return { p256dh: point, auth: secret.toString('base64url') }
  } catch {
    // Refused below.
  }
  throw new Refusal(400, 'invalid_request', "These are not a subscription's keys. Send what the browser gave.")
}

/** A push service takes pushes only under the keys that it was made for, and joining a fleet changes the server's. */
type Subscription = PushSubscription & { signer: Keys }

/** The server's keys, and one subscription for each device. */
export class WebPush {
  readonly #storage: Storage
  readonly #address: Address
  readonly #tokens: VapidTokens
  readonly #subscriptions: KeyValueStore<Subscription>

  constructor(storage: Storage, address: Address) {
    this.#storage = storage
    this.#address = address
    this.#tokens = new VapidTokens(storage.keyValues('push-tokens'))
    this.#subscriptions = storage.keyValues('push-subscriptions')
  }

  static async open(storage: Storage, address: Address) {
    const stored = storage.keyValues<Keys>('push')
    let keys = await stored.get('keys')
    if (!keys) await stored.set('keys', (keys = newKeys()))
    const push = new WebPush(storage, address)
    for (const { key, value } of await push.#subscriptions.list())
      if (!value.signer) await push.#subscriptions.set(key, { ...value, signer: keys })
    return push
  }

  /** For new subscriptions. */
  async publicKey() {
    return (await this.#keys()).publicKey
  }

  async #keys() {
    return (await this.#storage.keyValues<Keys>('push').get('keys'))!
  }

  /** By device. Those of revoked devices are removed first. */
  async subscriptions() {
    const stored = await this.#subscriptions.list()
    const devices = new Set((await this.#storage.devices.list()).map(({ id }) => id))
    for (const { key } of stored) if (!devices.has(key)) await this.unsubscribe(key)
    return new Map(stored.filter(({ key }) => devices.has(key)).map(({ key, value }) => [key, value]))
  }

  async subscribe(deviceId: string, { endpoint, keys, language }: PushSubscription) {
    const subscription = { endpoint: checkEndpoint(endpoint), keys: checkKeys(keys), language }
    const known = [...(await this.subscriptions()).values()].find((each) => each.endpoint === subscription.endpoint)
    await this.#subscriptions.set(deviceId, { ...subscription, signer: known?.signer ?? (await this.#keys()) })
    // A browser that has paired again would otherwise be told twice.
    for (const [other, { endpoint: theirs }] of await this.subscriptions()) {
      if (other !== deviceId && theirs === subscription.endpoint) await this.unsubscribe(other)
    }
  }

  unsubscribe = (deviceId: string) => this.#subscriptions.delete(deviceId)

  /** Resolves with the push service's status, or undefined if the device is not subscribed. */
  async send(deviceId: string, notification: Notification) {
    const { generateRequestDetails } = await import('web-push')
    const subscription = (await this.subscriptions()).get(deviceId)
    if (!subscription) return undefined
    const { phoneUrl } = this.#address.describe()
    const contact = phoneUrl?.startsWith('https:') ? phoneUrl : NO_CONTACT
    const authorization = await this.#tokens.header(subscription.signer, new URL(subscription.endpoint).origin, contact)
    const { headers, body } = generateRequestDetails(subscription, toJson(notification), {
      TTL: KEEP_SECONDS,
      urgency: 'high',
    })
    const status = await post(subscription.endpoint, { ...headers, Authorization: authorization }, body)
    if (status === 404 || status === 410) {
      await this.#subscriptions.update(deviceId, (now) => (now?.endpoint === subscription.endpoint ? undefined : now))
    }
    return status
  }
}
