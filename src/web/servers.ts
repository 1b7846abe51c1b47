import { signal } from '@preact/signals'
import type { Paired } from '../client/index.ts'
import { HOME } from './location.ts'
import { KeyValueStore } from './offline/key-value-store.ts'
import { Server } from './server.ts'

/** Apps under different sub-paths of one origin share its storage, and each has servers of its own. */
export const appStore = new KeyValueStore(`${HOME}#app`)
/** Read each time, since another tab may have changed them. */
const otherUrls = () => appStore.get<string[]>('servers') ?? []

function remember(url: string, paired: boolean) {
  const urls = otherUrls().filter((each) => each !== url)
  if (paired && url !== HOME) urls.push(url)
  appStore.set('servers', urls.length ? urls : undefined)
}

/** Every server that this device is paired with. The one that served the app comes first. */
export const servers = signal([HOME, ...otherUrls()].flatMap((url) => Server.saved(url) ?? []))
/** The server that last stopped accepting this device, once its copy is erased. */
export const lastUnpaired = signal<Server>()

export const serverAt = (url: string) => servers.value.find((server) => server.url === url)

/** Its machine's name, with its address if that alone would not tell it from another. */
export function nameOf(server: Server) {
  const machine = server.info.value?.machine
  const address = server.url.replace(/^.*?\/\//, '')
  if (!machine) return address
  const shared = servers.value.some((other) => other !== server && other.info.value?.machine === machine)
  return shared ? `${machine} (${address})` : machine
}

/** Its name, where there are several servers to tell apart. */
export const nameIfSeveral = (server: Server) => (servers.value.length > 1 ? nameOf(server) : undefined)

function dropWhenUnpaired(server: Server) {
  void server.client
    .until((view) => view.unpaired)
    .then(() => server.forget())
    .finally(() => {
      remember(server.url, false)
      lastUnpaired.value = server
      servers.value = servers.value.filter((each) => each !== server)
    })
}

function add(server: Server) {
  dropWhenUnpaired(server)
  lastUnpaired.value = undefined
  servers.value = server.url === HOME ? [server, ...servers.value] : [...servers.value, server]
}

export function addServer(url: string, paired: Paired) {
  // Asks the browser not to evict the token and the outbox. Plain HTTP has no such API.
  if (matchMedia('(pointer: coarse)').matches) void navigator.storage?.persist()
  const server = new Server(url, paired)
  remember(url, true)
  add(server)
  return server
}

/** Takes up the servers that another tab has paired. Each tab learns by itself of one that is unpaired. */
function addSaved() {
  for (const url of [HOME, ...otherUrls()]) {
    const server = serverAt(url) ? undefined : Server.saved(url)
    if (server) add(server)
  }
}

export function wakeServers() {
  if (!document.hidden) for (const { client } of servers.value) client.wake()
}

servers.value.forEach(dropWhenUnpaired)
addEventListener('storage', ({ key, newValue }) => newValue && / (paired|servers)$/.test(key ?? '') && addSaved())
for (const name of ['visibilitychange', 'online']) addEventListener(name, wakeServers)
