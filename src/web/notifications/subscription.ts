import { t } from '../../../lib/i18n/index.ts'
import { appStore } from '../servers.ts'
import type { PushSubscription as Subscription } from '../../client/index.ts'
import { language } from '../language/start.ts'
import { speaksForFleet } from '../fleet/same-fleet.ts'
import { HOME } from '../location.ts'
import type { Server } from '../server.ts'
import { isInstalled, isIos } from '../settings/device.ts'

const PATIENCE_MS = 20_000

/** Why this browser cannot get pushes, if it cannot. */
export function obstacle() {
  if (!isSecureContext) return 'insecure'
  if (isIos && !isInstalled()) return 'not_installed'
  if (!('serviceWorker' in navigator && 'PushManager' in window && 'Notification' in window)) return 'unsupported'
  return Notification.permission === 'denied' ? 'denied' : undefined
}

/** One switch covers every server, those paired later too. */
export const isOn = () => !!appStore.get('notify') && !obstacle() && Notification.permission === 'granted'
export const setOn = (on: boolean) => appStore.set('notify', on || undefined)

/**
 * A subscription is tied to one server's key, and a worker has one subscription, so each further server gets a worker
 * of its own. A scope is never requested, so no server hears of another. It may not hold an escaped slash.
 */
export const scopeOf = ({ url }: Server) =>
  url === HOME ? `${HOME}/` : `${HOME}/push/${encodeURIComponent(url).replaceAll('%', '$')}/`

export const workerOf = async (server: Server) =>
  (await navigator.serviceWorker.getRegistrations()).find(({ scope }) => scope === scopeOf(server))

async function activeWorker(server: Server) {
  const registration = await navigator.serviceWorker.register('sw.js', { scope: scopeOf(server) })
  // No page is ever loaded in a further server's scope, so nothing else would update its worker.
  if (registration.active && server.url !== HOME) registration.update().catch(() => {})
  while (!registration.active) {
    const coming = registration.installing ?? registration.waiting
    if (!coming) throw new Error(t('The app could not be installed in this browser. Reload, then try again.'))
    await new Promise((changed) => coming.addEventListener('statechange', changed, { once: true }))
  }
  return registration
}

/** A browser that cannot reach its push service may wait for ever. */
const subscribeInBrowser = (manager: PushManager, applicationServerKey: string) =>
  new Promise<PushSubscription>((resolve, reject) => {
    const fail = (why: string) =>
      reject(new Error(t('This browser could not sign up with its push service: {why}', { why })))
    setTimeout(() => fail(t('there was no answer.')), PATIENCE_MS)
    manager.subscribe({ userVisibleOnly: true, applicationServerKey }).then(resolve, ({ message }) => fail(message))
  })

/** Makes sure that the browser and the server have the same subscription. Either can lose it. */
export const subscribe = (server: Server) =>
  navigator.locks.request(scopeOf(server), async () => {
    if (!isOn() || !speaksForFleet(server)) return
    const [{ pushManager }, { publicKey, endpoint, language: theirs = 'en' }] = await Promise.all([
      activeWorker(server),
      server.client.pushStatus(),
    ])
    const current = await pushManager.getSubscription()
    const tell = (made: PushSubscription) =>
      server.client.subscribePush({ ...(made.toJSON() as Subscription), language })
    if (current && current.endpoint === endpoint) return theirs === language ? undefined : tell(current)
    // One that the server has dropped is dead, or was made for a key that it no longer has.
    await current?.unsubscribe()
    await tell(await subscribeInBrowser(pushManager, publicKey))
  })

/** A server that cannot be told learns it from the push service, with its next push. */
export const unsubscribe = (server: Server) =>
  navigator.locks.request(scopeOf(server), async () => {
    const told = server.client.unsubscribePush().catch(() => {})
    const worker = await workerOf(server)
    for (const shown of (await worker?.getNotifications?.()) ?? []) shown.close()
    await (await worker?.pushManager?.getSubscription())?.unsubscribe()
    if (server.url !== HOME) await worker?.unregister()
    await told
  })
