import type { ToWorker } from './messages.ts'

type Counts = Record<string, number>

/** The badge is the sum over all servers, and a push has only its own server's count, so the others are kept. */
export const countInBadge = (app: string, change: (counts: Counts) => Counts) =>
  navigator.locks.request(`badge ${app}`, async () => {
    const cache = await caches.open('holdfast-badges')
    const counts = change((await (await cache.match(app))?.json()) ?? {})
    const waiting = Object.entries(counts).filter(([, count]) => count > 0)
    await (waiting.length
      ? cache.put(app, new Response(JSON.stringify(Object.fromEntries(waiting))))
      : cache.delete(app))
    await navigator.setAppBadge?.(waiting.reduce((sum, [, count]) => sum + count, 0))
  })

export function takeCountsFromPages(worker: ServiceWorkerGlobalScope, app: string) {
  worker.addEventListener('message', (event) => {
    const { waiting } = event.data as ToWorker
    if (!waiting) return
    const scopes = Object.entries(waiting)
    const merge = (kept: Counts) => Object.fromEntries(scopes.map(([scope, now]) => [scope, now ?? kept[scope] ?? 0]))
    event.waitUntil(countInBadge(app, merge))
  })
}
