import { LANGUAGES } from '../../../lib/i18n/languages.ts'
import type { ToWorker } from './messages.ts'

/** Defined by the build. It changes with any file of the app, which is what makes browsers update. */
declare const BUILD: { version: string; files: string[] }

/** The language of which a file is the catalogue, if it is one. */
const languageIn = (file: string) => Object.keys(LANGUAGES).find((tag) => file.startsWith(`assets/${tag}-`))

/** Serves the app's own files from a cache. The API is never cached here: conversations live in IndexedDB. */
export function keepAppOffline(worker: ServiceWorkerGlobalScope) {
  const { scope } = worker.registration
  // Servers under different sub-paths of one origin share its caches.
  const prefix = `holdfast ${scope} `
  const current = prefix + BUILD.version

  /** Those that the last version kept, so that an update leaves the app in its language while offline. */
  async function keptLanguages() {
    const last = (await caches.keys()).findLast((name) => name.startsWith(prefix) && name !== current)
    const kept = last ? await (await caches.open(last)).keys() : []
    return kept.map(({ url }) => languageIn(url.slice(scope.length)))
  }

  async function keepOnly(language: string) {
    const cache = await caches.open(current)
    for (const file of BUILD.files.filter(languageIn)) {
      if (languageIn(file) !== language) await cache.delete(file, { ignoreVary: true })
      else if (!(await cache.match(file, { ignoreVary: true }))) await cache.add(file)
    }
  }

  async function install() {
    const cache = await caches.open(current)
    const inUse = await keptLanguages()
    await cache.addAll(BUILD.files.filter((file) => !languageIn(file) || inUse.includes(languageIn(file))))
    await worker.skipWaiting()
  }

  async function activate() {
    const older = (await caches.keys()).filter((name) => name.startsWith(prefix) && name !== current)
    // The version before this one stays, for open pages that have yet to load one of its screens.
    await Promise.all(older.slice(0, -1).map((name) => caches.delete(name)))
    await worker.clients.claim()
  }

  async function respond(request: Request, file: string) {
    const cacheName = BUILD.files.includes(file) ? current : undefined
    return (await caches.match(file, { cacheName, ignoreVary: true })) ?? fetch(request)
  }

  worker.addEventListener('install', (event) => event.waitUntil(install()))
  worker.addEventListener('activate', (event) => event.waitUntil(activate()))
  worker.addEventListener('message', (event) => {
    const { language } = event.data as ToWorker
    if (language) event.waitUntil(keepOnly(language))
  })
  worker.addEventListener('fetch', (event) => {
    const { origin, pathname } = new URL(event.request.url)
    if (event.request.method !== 'GET' || !(origin + pathname).startsWith(scope)) return
    const file = (origin + pathname).slice(scope.length) || 'index.html'
    if (BUILD.files.includes(file) || file.startsWith('assets/')) event.respondWith(respond(event.request, file))
  })
}
