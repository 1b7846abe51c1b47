import { promisify } from 'node:util'
import { constants, deflateRaw } from 'node:zlib'
import { frameOpening } from '../sockets/index.ts'
import { bodyOf, type Envelope } from './chunker.ts'

/** Of plain bodies: a full ring of the default size, and a few first screens. */
const BUDGET_BYTES = 10 * 1024 * 1024
const KEPT_MS = 5 * 60_000
/** A compressed message leaves off the four bytes with which a flush ends (RFC 7692, 7.2.1). */
const FLUSH_BYTES = 4

/** Bytes as a block that is not compressed (RFC 1951, 3.2.4). Blocks that start afresh can simply be joined. */
function storedBlock(bytes: Uint8Array) {
  const header = Buffer.alloc(5)
  header.writeUInt16LE(bytes.length, 1)
  header.writeUInt16LE(~bytes.length & 0xffff, 3)
  return Buffer.concat([header, bytes])
}

async function deflate(body: Uint8Array) {
  const flushed = await promisify(deflateRaw)(body, { finishFlush: constants.Z_SYNC_FLUSH, chunkSize: 64 * 1024 })
  return flushed.subarray(0, -FLUSH_BYTES)
}

interface Kept {
  events: Uint8Array[]
  body: Uint8Array
  deflated?: Promise<Uint8Array>
}

/**
 * Makes envelopes into frames. Only an envelope's opening differs between clients, so the rest is joined and compressed
 * once. It is reused only for the very same entries: a stamped approval is a new entry, and so a miss.
 */
export class EnvelopeCache {
  /** By first entry, the longest unused first. */
  readonly #kept = new Map<Uint8Array | undefined, Kept>()
  readonly #expiry = setTimeout(() => this.#trim(0), KEPT_MS).unref()
  #bytes = 0

  /** One frame, in two pieces. */
  async frame({ opening, events }: Envelope, compressed: boolean): Promise<Uint8Array[]> {
    const kept = this.#keep(events)
    const rest = compressed ? await (kept.deflated ??= deflate(kept.body)) : kept.body
    return [frameOpening(compressed ? storedBlock(opening) : opening, rest.length, compressed), rest]
  }

  #keep(events: Uint8Array[]) {
    let kept = this.#drop(events[0])
    if (kept?.events.length !== events.length || kept.events.some((event, index) => event !== events[index])) {
      kept = { events, body: bodyOf(events) }
    }
    this.#kept.set(events[0], kept)
    this.#bytes += kept.body.length
    this.#trim(BUDGET_BYTES)
    this.#expiry.refresh()
    return kept
  }

  #drop(key: Uint8Array | undefined) {
    const kept = this.#kept.get(key)
    this.#kept.delete(key)
    this.#bytes -= kept?.body.length ?? 0
    return kept
  }

  #trim(bytes: number) {
    for (const key of this.#kept.keys()) {
      if (this.#bytes <= bytes) return
      this.#drop(key)
    }
  }
}
