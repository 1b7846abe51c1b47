// The service worker. It is a classic script: it can share no module with the page, only types.
import { keepAppOffline } from './app-shell.ts'

declare const self: ServiceWorkerGlobalScope

keepAppOffline(self)
