import type { StructuredReplay } from '../../schemas/frames.ts'
import { MAX_FRAME_BYTES } from '../../schemas/limits.ts'
import type { Session } from '../../schemas/session.ts'
import { toJson } from '../../lib/text.ts'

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
