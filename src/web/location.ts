import { signal } from '@preact/signals'

/** The URL of the server that served the app. */
export const HOME = new URL('.', location.href).href.replace(/\/$/, '')
/** The code of a pairing link, until it is used. It leaves the address bar and the history at once. */
export const pairingCode = signal<string>()
/** What follows the `#`. Routes live there so that the app works under any sub-path. */
export const hashPath = signal('/')

function read() {
  const code = new URLSearchParams(location.hash.slice(1)).get('pair')
  if (code) {
    history.replaceState(null, '', '#/')
    pairingCode.value = code
  }
  hashPath.value = location.hash.slice(1) || '/'
}

read()
addEventListener('hashchange', read)

/** Goes to a link, in place of a screen that Back should not return to. */
export const redirect = (link: string) => location.replace(link)
