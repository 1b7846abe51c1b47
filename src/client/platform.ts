// Everything that the library takes from its host, in the least types that browsers and Node both satisfy.

export interface FetchResponse {
  ok: boolean
  status: number
  headers: { get(name: string): string | null }
  body: { getReader(): { read(): Promise<{ value?: Uint8Array }> } } | null
  arrayBuffer(): Promise<ArrayBuffer>
}

export interface RawSocket {
  binaryType: string
  onopen: (() => void) | null
  onmessage: ((event: { data: unknown }) => void) | null
  onclose: ((event: { code: number; reason: string }) => void) | null
  onerror: (() => void) | null
  send(data: string): void
  close(): void
  /** Only `ws` has it. Unlike `close`, it does not wait for a peer that may be gone. */
  terminate?(): void
}

export interface Aborter {
  signal: unknown
  abort(): void
}

export interface Host {
  fetch: (url: string, init: object) => Promise<FetchResponse>
  WebSocket?: new (url: string, protocols: string[]) => RawSocket
  AbortController: new () => Aborter
  TextDecoder: new () => { decode(bytes: Uint8Array): string }
  TextEncoder: new () => { encode(text: string): Uint8Array }
  crypto: { getRandomValues(bytes: Uint8Array): Uint8Array }
  setTimeout(run: () => void, ms: number): unknown
  clearTimeout(timer: unknown): void
  queueMicrotask(run: () => void): void
}

export const host = globalThis as unknown as Host

/** All in milliseconds. */
export interface Timing {
  /** How long a socket may take to open. */
  connect: number
  /** How long an open socket may say nothing. */
  silence: number
  /** How long a request or a command may go unanswered. A large one gets longer. */
  reply: number
  /** How long a link is down before it counts as `offline`. */
  grace: number
  retryMin: number
  retryMax: number
}

export const ignore = () => {}

/** Plain-HTTP pages have no `crypto.randomUUID`. */
export const randomId = () =>
  Array.from(host.crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join('')

export const randomUuid = () => randomId().replace(/(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-4$3-8$4-')

export const backoff = ({ retryMin, retryMax }: Timing, failures: number) =>
  Math.min(retryMax, retryMin * 2 ** failures) * (0.5 + Math.random() / 2)

/** Leaves time to send so many bytes at 10 KB a second. */
export const replyTime = (timing: Timing, bytes: number) => timing.reply + bytes / 10

/** At most one timeout: setting it again replaces the last. */
export class Timer {
  #handle: unknown

  get pending() {
    return this.#handle !== undefined
  }

  set(ms: number, run: () => void) {
    this.clear()
    this.#handle = host.setTimeout(() => {
      this.#handle = undefined
      run()
    }, ms)
  }

  clear() {
    host.clearTimeout(this.#handle)
    this.#handle = undefined
  }
}
