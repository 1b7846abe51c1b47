// Replay envelopes are joined from the log's stored bytes, and compressed once for all clients. Parsing, serialising
// and compressing a long history for each client would hold up every other session.
import { LRUCache } from 'lru-cache'
import { promisify } from 'node:util'
import { constants, deflateRaw } from 'node:zlib'
import type { StructuredReplay } from '../../schemas/frames.ts'
import { MAX_FRAME_BYTES } from '../../schemas/limits.ts'
import type { Session } from '../../schemas/session.ts'
import { toJson } from '../../lib/text.ts'
import { frameOpening } from '../sockets/index.ts'

type ReplayHeader = Pick<StructuredReplay, 'truncated' | 'running' | 'oldest' | 'resumed'>

const COMMA = Buffer.from(',')
const END = Buffer.from(']}')

/** Its JSON is the opening, and then the body of its events. */
export interface Envelope {
  opening: Uint8Array
  events: Uint8Array[]
}

export const bodyOf = (events: Uint8Array[]) =>
  Buffer.concat([...events.flatMap((event) => [COMMA, event]).slice(1), END])

/** Packs events that are already JSON into envelopes, none over the frame limit. */
export class Chunker {
  /** The bytes that an envelope has for events. Any might turn out to be the last, which also holds the session. */
  readonly capacity: number
  readonly #header: ReplayHeader
  readonly #session: Session
  #events: Uint8Array[] = []
  #bytes = 0
  #seq = 0

  constructor(header: ReplayHeader, session: Session, frameBytes = MAX_FRAME_BYTES) {
    this.#header = header
    this.#session = session
    this.capacity = frameBytes - this.#opening(Number.MAX_SAFE_INTEGER, true).length - END.length
  }

  /** Returns the envelope before, if this event does not fit in it. */
  add(event: Uint8Array): Envelope | undefined {
    const sealed = this.#bytes > 0 && this.#bytes + event.length > this.capacity ? this.#seal(false) : undefined
    this.#events.push(event)
    this.#bytes += event.length + COMMA.length
    return sealed
  }

  finish() {
    return this.#seal(true)
  }

  #opening(seq: number, last: boolean) {
    const envelope = {
      type: 'structured_replay',
      seq,
      last,
      ...this.#header,
      session: last ? this.#session : undefined,
    }
    return Buffer.from(toJson({ ...envelope, events: [] }).slice(0, -END.length))
  }

  #seal(last: boolean) {
    const envelope = { opening: this.#opening(this.#seq++, last), events: this.#events }
    this.#events = []
    this.#bytes = 0
    return envelope
  }
}

/** Of plain bodies: a full ring of the default size, and a few first screens. */
const BUDGET_BYTES = 10 * 1024 * 1024
const KEPT_MS = 5 * 60_000
/** A compressed message leaves off the four bytes with which a flush ends (RFC 7692, 7.2.1). */
const FLUSH_BYTES = 4
const NO_EVENTS = {}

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

const same = (a: Uint8Array, b: Uint8Array) => a === b || Buffer.compare(a, b) === 0

interface CachedBody {
  events: Uint8Array[]
  body: Uint8Array
  deflated?: Promise<Uint8Array>
}

/**
 * Makes envelopes into frames. Only an envelope's opening differs between clients, so the rest is joined and compressed
 * once. It is reused only for the same entries: a stamped approval is another, and so a miss.
 */
export class EnvelopeCache {
  /** By last entry, since the first may be a pin from beyond the ring, which is read anew each time. */
  readonly #bodies = new LRUCache<object, CachedBody>({
    maxSize: BUDGET_BYTES,
    sizeCalculation: ({ body }) => body.length,
  })
  readonly #expiry = setTimeout(() => this.#bodies.clear(), KEPT_MS).unref()

  /** One frame, in two pieces. */
  async frame({ opening, events }: Envelope, compressed: boolean): Promise<Uint8Array[]> {
    const cached = this.#bodyOf(events)
    const rest = compressed ? await (cached.deflated ??= deflate(cached.body)) : cached.body
    return [frameOpening(compressed ? storedBlock(opening) : opening, rest.length, compressed), rest]
  }

  #bodyOf(events: Uint8Array[]) {
    const key = events.at(-1) ?? NO_EVENTS
    this.#expiry.refresh()
    const cached = this.#bodies.get(key)
    if (cached?.events.length === events.length && cached.events.every((event, i) => same(event, events[i]!)))
      return cached
    const made: CachedBody = { events, body: bodyOf(events) }
    this.#bodies.set(key, made)
    return made
  }
}
