/**
 * Deletes what earlier previews have stored. Clear-Site-Data does most of it too, but not without HTTPS, and for cookies
 * it would log the user out of every site in the domain.
 */
const CLEAR = `
localStorage.clear()
sessionStorage.clear()
for (const pair of document.cookie.split('; ')) document.cookie = pair + '; Path=/; Max-Age=0' + (isSecureContext ? '; Secure' : '')
for (const { name } of await indexedDB.databases()) indexedDB.deleteDatabase(name)
for (const name of (await self.caches?.keys()) ?? []) await caches.delete(name)`

const quoted = (text: string) => JSON.stringify(text).replaceAll('<', '\\u003c')

/** It runs `script`, goes on to `url`, and leaves nothing in the history. */
const page = (script: string, url: string) => `<!doctype html>
<meta name="color-scheme" content="light dark"><meta name="viewport" content="width=device-width"><title>Preview</title>
<p hidden>Close the tab of the earlier preview to go on.</p>
<script type="module">${script}
location.replace(${quoted(url)})
</script>`

/** The last page before the preview's own. */
export const openingPage = (url: string, { clear }: { clear: boolean }) => page(clear ? CLEAR : '', url)

/**
 * Only a service worker can list the origin's other pages. Asked by a page, this one sends them to `closedPath`, and
 * answers whether there were none.
 */
export const closingWorker = (closedPath: string) => `
async function closeOthers({ source, ports }) {
  const all = await clients.matchAll({ includeUncontrolled: true, type: 'all' })
  const others = all.filter(({ id }) => id !== source.id)
  ports[0].postMessage(others.length === 0)
  if (others.length === 0) return
  await clients.claim()
  for (const other of others) other.navigate?.(${quoted(closedPath)}).catch(() => {})
}
onmessage = (event) => event.waitUntil(closeOthers(event))`

/** Waits until no page of an earlier preview is open. A browser that allows no worker goes on at once. */
export const closingPage = (url: string, workerPath: string) =>
  page(
    `
setTimeout(() => (document.querySelector('p').hidden = false), 2000)
for (let wait = 200; ; wait = Math.min(wait * 2, 2000)) {
  const registration = await navigator.serviceWorker?.register(${quoted(workerPath)}, { scope: '/' }).catch(() => {})
  if (!registration) break
  const { port1, port2 } = new MessageChannel()
  ;(registration.installing ?? registration.waiting ?? registration.active)?.postMessage('', [port2])
  const alone = await new Promise((resolve) => {
    port1.onmessage = ({ data }) => data && resolve(true)
    setTimeout(resolve, wait)
  })
  if (!alone) continue
  await registration.unregister()
  break
}`,
    url,
  )
