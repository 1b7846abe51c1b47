import { newDevice, pairingCode } from '../support/browser.js'
import { until } from '../support/wait.js'

/** In place of the browser's link to its push service. Like the real one, a scope takes no second key. */
function mockPushManager() {
  const scopes = new WeakMap()
  const real = Object.getOwnPropertyDescriptor(ServiceWorkerRegistration.prototype, 'pushManager')
  const handle = (scope, json) =>
    json && { endpoint: json.endpoint, toJSON: () => json, unsubscribe: () => window.pushService('drop', scope) }
  Object.defineProperty(ServiceWorkerRegistration.prototype, 'pushManager', {
    get() {
      const manager = real.get.call(this)
      scopes.set(manager, this.scope)
      return manager
    },
  })
  PushManager.prototype.getSubscription = async function () {
    return handle(scopes.get(this), await window.pushService('get', scopes.get(this))) ?? null
  }
  PushManager.prototype.subscribe = async function ({ applicationServerKey }) {
    return handle(scopes.get(this), await window.pushService('make', scopes.get(this), applicationServerKey))
  }
}

/**
 * A paired device whose pushes come from the mock `service`. What that decrypts is handed to the real service worker
 * through the DevTools protocol.
 */
export async function pushDevice(t, service, server, options) {
  const page = await newDevice(t, { serviceWorkers: 'allow', permissions: ['notifications'], ...options })
  const context = page.context()
  // On a page of its own, so that it outlasts the app's.
  const devtools = await context.newCDPSession(await context.newPage())
  const registrations = new Map()
  devtools.on('ServiceWorker.workerRegistrationUpdated', (update) => {
    for (const { scopeURL, registrationId } of update.registrations) registrations.set(scopeURL, registrationId)
  })
  await devtools.send('ServiceWorker.enable')

  const subscriptions = new Map()
  const pushes = []
  function make(scope, key) {
    const inbox = Object.assign(service.browser(), { key })
    inbox.onPush = (push) => {
      if (subscriptions.get(scope) !== inbox) return
      pushes.push(push)
      const target = { origin: server.url, registrationId: registrations.get(scope) }
      devtools.send('ServiceWorker.deliverPushMessage', { ...target, data: JSON.stringify(push) }).catch(() => {})
    }
    subscriptions.set(scope, inbox)
  }
  await context.exposeFunction('pushService', (action, scope, key) => {
    if (action === 'drop') subscriptions.delete(scope)
    if (action === 'make' && !subscriptions.has(scope)) make(scope, key)
    if (action === 'make' && subscriptions.get(scope).key !== key) throw new Error('It has another key')
    return subscriptions.get(scope)?.subscription
  })
  await context.addInitScript(`if (isSecureContext) (${String(mockPushManager)})()`)
  await page.goto(`${server.url}/#pair=${await pairingCode(server)}`)
  await page.locator('.sidebar').waitFor()

  /** Runs `job` in each worker. */
  const inWorkers = async (job, argument) =>
    (await Promise.all(context.serviceWorkers().map((worker) => worker.evaluate(job, argument).catch(() => [])))).flat()

  /** What is on display, but for tests. */
  const shown = () =>
    inWorkers(async () =>
      (await self.registration.getNotifications())
        .filter(({ data }) => data.kind !== 'test')
        .map(({ title, body, tag }) => ({ title, body, tag })),
    )

  /** No protocol taps a notification, and only a real tap may open a window. Resolves with the URL that it asks for. */
  async function tap({ tag }) {
    const [url] = await inWorkers(async (tag) => {
      const [notification] = await self.registration.getNotifications({ tag })
      if (!notification) return []
      const opened = []
      self.clients.openWindow = async (url) => opened.push(url)
      self.WindowClient.prototype.focus = async () => {}
      const event = new self.NotificationEvent('notificationclick', { notification })
      await new Promise((resolve) => self.dispatchEvent(Object.assign(event, { waitUntil: resolve })))
      return opened
    }, tag)
    return url
  }

  /** From now on, the workers count what they show, and note what they put on the app's icon. */
  const watch = () =>
    inWorkers(() => {
      const { registration } = self
      self.count = 0
      registration.showNotification = (...args) =>
        ServiceWorkerRegistration.prototype.showNotification.apply(registration, args).then(() => self.count++)
      navigator.setAppBadge = async (count) => (self.badge = [Date.now(), count])
    })
  const badge = async () => (await inWorkers(() => [self.badge ?? [0]])).sort(([a], [b]) => b - a)[0][1]

  async function shows(count) {
    // Chromium can forget a notification if the list is read while it is being shown.
    await until(async () => (await inWorkers(() => self.count)).reduce((sum, each) => sum + each) >= count)
    return until(() => shown().then((all) => all.length === count && all), `${count} notifications`)
  }
  return { page, context, subscriptions, pushes, shows, tap, watch, badge }
}
