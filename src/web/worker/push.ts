import type { Notification as Push } from '../../../schemas/notifications.ts'
import { countInBadge } from './badge.ts'
import type { FromWorker } from './messages.ts'

/** Shows one server's pushes. A push cannot name its server: the scope says which it is, as `scopeOf` wrote it. */
export function showPushes(worker: ServiceWorkerGlobalScope, app: string) {
  const { registration, clients } = worker
  const other = registration.scope.slice(app.length).split('/')[1]
  const server = other ? `#/@${other.replaceAll('$', '%')}` : '#'

  const pages = async () =>
    (await clients.matchAll({ type: 'window', includeUncontrolled: true })).filter(
      ({ url }) => url.split(/[?#]/)[0] === app,
    )
  const tell = (page: Client, message: FromWorker) => page.postMessage(message)

  function linkTo({ sessionId, approvalId }: Push) {
    if (!sessionId) return `${server}/settings/notifications`
    const card = approvalId ? `?${new URLSearchParams({ card: approvalId })}` : ''
    return `${server}/s/${encodeURIComponent(sessionId)}${card}`
  }

  // Every push shows something, or the browser would end the subscription.
  async function show(push: Push) {
    const { title, body, sessionTitle, tag, ts } = push
    const options = { body: [body, sessionTitle].filter(Boolean).join('\n'), icon: 'icon-192.png', timestamp: ts }
    await registration.showNotification(title, { ...options, tag, data: push })
    for (const page of await pages()) tell(page, { shown: tag })
    await countInBadge(app, (counts) => ({ ...counts, [registration.scope]: push.badge }))
  }

  async function open(link: string) {
    // The one used last comes first.
    const [page] = await pages()
    if (page) tell(page, { open: link })
    await (page ? page.focus() : clients.openWindow(app + link))
  }

  worker.addEventListener('push', (event) => event.waitUntil(show(event.data?.json())))
  worker.addEventListener('notificationclick', (event) => {
    event.notification.close()
    event.waitUntil(open(linkTo(event.notification.data)))
  })
}
