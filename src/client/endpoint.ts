// How to reach a server: the caller's options, checked and with their defaults.
import { PING_INTERVAL_MS } from '../../schemas/limits.ts'
import { isLoopback } from '../../schemas/transport.ts'
import { HoldfastError, type Endpoint } from './http.ts'
import { host, type FetchResponse, type Host, type Timing } from './platform.ts'

export interface ServerOptions {
  /** It may have a sub-path. */
  url: string
  fetch?: (url: string, init: never) => Promise<FetchResponse>
  timing?: Partial<Timing>
  /** Asks for history and answers compressed. On by default, except on loopback, where it costs more than it saves. */
  compress?: boolean
}

const TIMING: Timing = {
  connect: 5000,
  silence: PING_INTERVAL_MS * 2.5,
  reply: 15_000,
  grace: 3000,
  retryMin: 250,
  retryMax: 10_000,
}

const hostnameOf = (url: string) => /\/\/(\[.*?]|[^:/]*)/.exec(url)?.[1] ?? ''

export function endpointOf(
  { url, fetch, timing, compress = !isLoopback(hostnameOf(url)) }: ServerOptions,
  token?: string,
): Endpoint {
  if (!/^https?:\/\/[^/?#\s][^?#\s]*$/i.test(url))
    throw new HoldfastError('bad_url', `"${url}" is not a server's address, such as https://example.com/holdfast.`)
  const send = (fetch as Host['fetch'] | undefined) ?? host.fetch
  return { url: url.replace(/\/+$/, ''), token, compress, fetch: send, timing: { ...TIMING, ...timing } }
}
