import type { GitProblem } from '../../schemas/git.ts'
import type { HttpError } from '../../schemas/http.ts'
import { TOKEN_HEADER } from '../../schemas/transport.ts'
import { host, replyTime, Timer, type Aborter, type Host, type Timing } from './platform.ts'

export interface Problem {
  code: string
  message: string
}

/** Has the server's `code`, or one of the library's: `unreachable`, `bad_response`, `closed`, `discarded`, … */
export class HoldfastError extends Error implements Problem {
  override name = 'HoldfastError'
  code: string
  /** The same request may work later. */
  retry: boolean
  status: number | undefined
  /** Of a git action: what went wrong, in detail. */
  declare problem?: GitProblem

  constructor(code: string, message: string, { retry = false, status }: { retry?: boolean; status?: number } = {}) {
    super(message)
    this.code = code
    this.retry = retry
    this.status = status
  }
}

export const unreachable = (url: string) =>
  new HoldfastError('unreachable', `Cannot reach ${url}. Check the connection, and that Holdfast runs there.`, {
    retry: true,
  })

export type Query = Record<string, string | number | boolean | undefined>

export interface RequestOptions {
  query?: Query
  /** Sent as JSON. */
  body?: unknown
  /** Sent as they are, instead of `body`. */
  bytes?: Bytes
  /** Milliseconds until the response must begin. */
  timeout?: number
  /** An `AbortController` to cancel it with. */
  aborter?: Aborter
  /** It is sent even if the page closes. */
  keepalive?: boolean
  /** Gets a successful response piece by piece, in place of `data`. The next piece waits for its promise. */
  write?: (piece: Uint8Array) => unknown
  /** Only a 204 may be empty. A browser passes a response that was cut within its headers as an empty one. */
  needsBody?: boolean
}

export interface Bytes {
  data: Uint8Array
  mime: string
  /** A file name: the user's for an upload, and the server's suggestion for a download. */
  name?: string
}

export interface Endpoint {
  /** With no slash at its end. */
  url: string
  token?: string
  fetch: Host['fetch']
  timing: Timing
  compress: boolean
}

export const sessionPath = (id: string, rest = '') => `/v1/sessions/${encodeURIComponent(id)}${rest}`

export function addressOf({ url, compress }: Endpoint, path: string, query: Query = {}) {
  const pairs = Object.entries({ compress: compress || undefined, ...query }).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${encodeURIComponent(String(value).toWellFormed())}`,
  )
  return pairs.length > 0 ? `${url}${path}${path.includes('?') ? '&' : '?'}${pairs.join('&')}` : url + path
}

export function badResponse() {
  const message = 'Something other than Holdfast answered. Check the address, and any proxy in front of it.'
  return new HoldfastError('bad_response', message, { retry: true })
}

let decoder: InstanceType<Host['TextDecoder']> | undefined

export function parseJson(data: Uint8Array): unknown {
  try {
    return data.length > 0 ? JSON.parse((decoder ??= new host.TextDecoder()).decode(data)) : undefined
  } catch {
    throw badResponse()
  }
}

function refusal(status: number, data: Uint8Array) {
  let body: Partial<HttpError> | undefined
  try {
    body = parseJson(data) as typeof body
  } catch {
    // A proxy's error page: its status is all there is to tell.
  }
  if (typeof body?.code === 'string' && body.message) {
    const error = new HoldfastError(body.code, body.message, { status, retry: body.retry ?? status >= 500 })
    if (body.problem) error.problem = body.problem
    return error
  }
  const message = `The server, or a proxy in front of it, answered with HTTP status ${status}.`
  return new HoldfastError('bad_response', message, { status, retry: status !== 413 })
}

export async function exchange(endpoint: Endpoint, method: string, path: string, options: RequestOptions = {}) {
  const { url, token, fetch, timing } = endpoint
  const { bytes, write, aborter = new host.AbortController() } = options
  const body = bytes?.data ?? (options.body === undefined ? undefined : JSON.stringify(options.body))
  const headers: Record<string, string> = {}
  if (token) headers[TOKEN_HEADER] = token
  if (body !== undefined) headers['content-type'] = bytes?.mime ?? 'application/json'

  async function within<Result>(ms: number, step: () => Promise<Result>) {
    const timer = new Timer()
    timer.set(ms, () => aborter.abort())
    try {
      return await step()
    } catch {
      throw unreachable(url)
    } finally {
      timer.clear()
    }
  }

  // A redirect would carry the token's header to wherever it points.
  const init = { method, headers, body, signal: aborter.signal, redirect: 'manual', keepalive: options.keepalive }
  const patience = options.timeout ?? replyTime(timing, body?.length ?? 0)
  const response = await within(patience, () => fetch(addressOf(endpoint, path, options.query), init))
  const header = (name: string) => response.headers.get(name) ?? ''
  const name = /filename\*=UTF-8''([^;]+)/.exec(header('content-disposition'))?.[1]
  const about = { mime: header('content-type'), ...(name && { name: decodeURIComponent(name) }) }

  if (write && response.ok && response.body) {
    const reader = response.body.getReader()
    try {
      for (let piece; (piece = (await within(timing.silence, () => reader.read())).value);) await write(piece)
    } finally {
      aborter.abort()
    }
    return { data: new Uint8Array(), ...about }
  }
  const length = Number(header('content-length') || 1e6)
  const data = new Uint8Array(await within(replyTime(timing, length), () => response.arrayBuffer()))
  if (!response.ok) throw refusal(response.status, data)
  if (options.needsBody && data.length === 0 && response.status !== 204) throw unreachable(url)
  return { data, ...about }
}
