// The service worker. It is a classic script: what it imports is bundled into it, apart from the page's copy.
import { keepAppOffline } from './app-shell.ts'
import { takeCountsFromPages } from './badge.ts'
import { showPushes } from './push.ts'

declare const self: ServiceWorkerGlobalScope

const app = new URL('.', self.location.href).href

showPushes(self, app)
// The workers of other scopes are there only for further servers' pushes.
if (self.registration.scope === app) {
  keepAppOffline(self)
  takeCountsFromPages(self, app)
}
