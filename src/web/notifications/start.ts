import { signal } from '@preact/signals'
import type { FromWorker } from '../worker/messages.ts'

/** The tags of the notifications that have appeared while this page was open. */
export const arrived = signal<string[]>([])

export function startNotifications() {
  if (!('serviceWorker' in navigator)) return
  // At once: a tap that starts the app on iOS is told to a page that is still loading.
  navigator.serviceWorker.addEventListener('message', ({ data: { open, shown } }: MessageEvent<FromWorker>) => {
    if (open) location.hash = open
    if (shown) arrived.value = [...arrived.value.slice(-50), shown]
  })
  import('./upkeep.ts').then(({ followServers }) => followServers(), console.warn)
}
