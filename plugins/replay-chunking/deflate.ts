import { promisify } from 'node:util'
import { constants, deflateRaw } from 'node:zlib'

const KEPT_ENVELOPES = 40
/** A compressed message leaves off the four bytes with which a flush ends (RFC 7692, 7.2.1). */
const FLUSH_BYTES = 4

/** Bytes as a block that is not compressed (RFC 1951, 3.2.4). Blocks that start afresh can simply be joined. */
function storedBlock(bytes: Uint8Array) {
  const header = Buffer.alloc(5)
  header.writeUInt16LE(bytes.length, 1)
  header.writeUInt16LE(~bytes.length & 0xffff, 3)
  return [header, bytes]
}

async function deflate(parts: Uint8Array[]) {
  const flushed = await promisify(deflateRaw)(Buffer.concat(parts), {
    finishFlush: constants.Z_SYNC_FLUSH,
    chunkSize: 64 * 1024,
  })
  return flushed.subarray(0, -FLUSH_BYTES)
}

/**
 * Compresses one session's envelopes. Only an envelope's opening differs between clients, so the rest is compressed
 * once and kept. It is reused only for the very same entries: a stamped approval is a new entry, and so a miss.
 */
export class EnvelopeDeflater {
  readonly #kept = new Map<Uint8Array | undefined, { body: Uint8Array[]; deflated: Promise<Uint8Array> }>()

  async deflate([opening = Buffer.alloc(0), ...body]: Uint8Array[]): Promise<Uint8Array[]> {
    let kept = this.#kept.get(body[0])
    if (kept?.body.length !== body.length || kept.body.some((part, index) => part !== body[index])) {
      kept = { body, deflated: deflate(body) }
    }
    this.#kept.delete(body[0])
    this.#kept.set(body[0], kept)
    if (this.#kept.size > KEPT_ENVELOPES) this.#kept.delete(this.#kept.keys().next().value)
    return [...storedBlock(opening), await kept.deflated]
  }
}
