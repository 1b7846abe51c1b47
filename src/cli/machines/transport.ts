// The `fetch` and `WebSocket` that the command line gives the client library. This `fetch` is a thin layer on
// `node:http`, because the global one takes some 70 ms to load and shut down, which would double the time of a verb.
import type { IncomingMessage } from 'node:http'
import { createRequire } from 'node:module'
import type { Readable } from 'node:stream'
import type { FetchResponse } from '../../client/platform.ts'

const require = createRequire(import.meta.url)

interface Init {
  method: string
  headers: Record<string, string>
  body?: string | Uint8Array
  signal: AbortSignal
}

function decoded(response: IncomingMessage): Readable {
  const coding = response.headers['content-encoding']
  if (coding !== 'br' && coding !== 'gzip') return response
  const zlib = process.getBuiltinModule('node:zlib')
  const decoder = coding === 'br' ? zlib.createBrotliDecompress() : zlib.createGunzip()
  return process.getBuiltinModule('node:stream').pipeline(response, decoder, () => {})
}

function responseOf(response: IncomingMessage): FetchResponse {
  const { statusCode: status = 0, headers } = response
  const pieces = decoded(response)[Symbol.asyncIterator]()
  return {
    ok: status >= 200 && status < 300,
    status,
    headers: { get: (name) => headers[name]?.toString() ?? null },
    body: { getReader: () => ({ read: () => pieces.next() }) },
    async arrayBuffer() {
      const all: Buffer[] = []
      for await (const piece of pieces) all.push(piece)
      return new Uint8Array(Buffer.concat(all)).buffer
    },
  }
}

/** `auth` is `user:password`, for a proxy that asks for it. `onResult` hears of each request's failure, or of none. */
export function transport(auth?: string, onResult?: (failure?: Error) => void) {
  const fetch = (url: string, { method, body, headers, signal }: Init) =>
    new Promise<FetchResponse>((resolve, reject) => {
      const { request } = process.getBuiltinModule(
        /^https:/i.test(url) ? 'node:https' : 'node:http',
      ) as typeof import('node:http')
      request(url, { method, signal, auth, headers: { ...headers, 'accept-encoding': 'br, gzip' } }, (response) => {
        onResult?.()
        resolve(responseOf(response))
      })
        .on('error', (error) => {
          onResult?.(error)
          reject(error)
        })
        .end(body)
    })

  function WebSocket(url: string, protocols: string[]) {
    return new (require('ws') as typeof import('ws').WebSocket)(url, protocols, { auth })
  }
  return { fetch, WebSocket: WebSocket as unknown as new (url: string, protocols: string[]) => object }
}
