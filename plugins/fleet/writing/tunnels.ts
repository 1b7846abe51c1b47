// Byte streams between members, carried by rows, since a member has no inbound port. HTTP runs over them.
import { randomUUID } from 'node:crypto'
import { Duplex } from 'node:stream'
import { coalesce } from '../coalesce.ts'
import type { Fleet } from '../fleet.ts'

/** `open` has the caller's identity, `credit` lets so many more bytes be sent, and `close` ends both directions. */
type Kind = 'open' | 'data' | 'credit' | 'close'

interface Packet {
  /** The recipient of one that is sent, and the sender of one that has come. */
  peer: string
  tunnel: string
  /** Counts a tunnel's packets in one direction, so that a lost one ends the tunnel and leaves no hole. */
  seq: number
  kind: Kind
  body: Buffer
}

const CHANNEL = 'packets'
const NOTHING = Buffer.alloc(0)
const PIECE_BYTES = 256 * 1024
/** How far a writer may be ahead of its reader, which bounds a tunnel's memory and its rows. */
const WINDOW_BYTES = 1024 * 1024
const PACKETS_PER_INSERT = 32
const KEEP_ALIVE_MS = 3000
const SILENCE_MS = 20_000
/** Well within the silence, so that no request is begun after its caller has been told that it failed. */
const OPEN_WITHIN = '10 seconds'

class Tunnel extends Duplex {
  readonly peer: string
  readonly #post: (seq: number, kind: Kind, body: Buffer) => void
  #sent = 0
  #received = 0
  #credit = WINDOW_BYTES
  #resumeWriting: (() => void) | undefined
  /** Bytes that have come, and for which the peer has had no credit yet. */
  #owed = 0
  #silentMs = 0
  #closed = false

  constructor(peer: string, post: (seq: number, kind: Kind, body: Buffer) => void) {
    super()
    this.peer = peer
    this.#post = post
  }

  send(kind: Kind, body: Buffer = NOTHING) {
    if (!this.#closed) this.#post(this.#sent++, kind, body)
  }

  receive({ seq, kind, body }: Packet) {
    // A peer that has finished answers a late credit with a second `close`, which must not drop what is still unread.
    if (this.#closed) return
    if (seq !== this.#received++) return void this.destroy()
    this.#silentMs = 0
    if (kind === 'close') return this.#close()
    if (kind === 'credit') {
      this.#credit += Number(body)
      this.#resumeWriting?.()
    } else if (kind === 'data') {
      this.#owed += body.length
      this.push(body)
    }
  }

  keepAlive() {
    if ((this.#silentMs += KEEP_ALIVE_MS) > SILENCE_MS && !this.#closed) this.destroy()
    else this.send('credit', Buffer.from('0'))
  }

  override _read() {
    if (this.#owed < WINDOW_BYTES / 4) return
    this.send('credit', Buffer.from(String(this.#owed)))
    this.#owed = 0
  }

  override _write(chunk: Buffer, encoding: BufferEncoding, done: () => void) {
    this.#resumeWriting = undefined
    while (chunk.length > 0 && this.#credit > 0 && !this.#closed) {
      // A copy, since the writer may reuse its buffer before the row is inserted.
      const piece = Buffer.from(chunk.subarray(0, Math.min(PIECE_BYTES, this.#credit)))
      this.#credit -= piece.length
      this.send('data', piece)
      chunk = chunk.subarray(piece.length)
    }
    if (chunk.length === 0 || this.#closed) done()
    else this.#resumeWriting = () => this._write(chunk, encoding, done)
  }

  override _final(done: () => void) {
    this.send('close')
    this.#close()
    done()
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void) {
    this.send('close')
    this.#closed = true
    done(error)
  }

  /** What has come can still be read. HTTP's own framing tells whether that is all. */
  #close() {
    if (this.#closed) return
    this.#closed = true
    this.push(null)
    this.#resumeWriting?.()
  }
}

export class Tunnels {
  readonly #fleet: Fleet
  readonly #accept: (socket: Duplex, greeting: Buffer) => void
  readonly #open = new Map<string, Tunnel>()
  readonly #outgoing: Packet[] = []
  readonly #keepAlives = setInterval(() => this.#open.forEach((tunnel) => tunnel.keepAlive()), KEEP_ALIVE_MS).unref()
  readonly #flush = coalesce(() => this.#insertAll().catch(() => this.#dropAll()))
  readonly #fetch = coalesce(() => this.#takeAll().catch(() => this.#dropAll()))

  constructor(fleet: Fleet, accept: (socket: Duplex, greeting: Buffer) => void) {
    this.#fleet = fleet
    this.#accept = accept
    fleet.listen(CHANNEL, (recipient = fleet.id) => recipient === fleet.id && void this.#fetch())
    fleet.on('members', () => {
      const away = new Set(fleet.members.flatMap((member) => (member.away ? member.id : [])))
      for (const tunnel of this.#open.values()) if (away.has(tunnel.peer)) tunnel.destroy()
    })
  }

  /** `member` is an id. */
  connect(member: string, greeting: Buffer): Duplex {
    const tunnel = this.#add(randomUUID(), member)
    tunnel.send('open', greeting)
    return tunnel
  }

  async close() {
    clearInterval(this.#keepAlives)
    for (const tunnel of this.#open.values()) tunnel.destroy()
    await this.#flush()
  }

  #add(id: string, peer: string) {
    const tunnel = new Tunnel(peer, (seq, kind, body) => this.#post({ peer, tunnel: id, seq, kind, body }))
    this.#open.set(id, tunnel)
    return tunnel.once('close', () => this.#open.delete(id))
  }

  /** What is written in one turn of the event loop, such as a whole small request, goes in one statement. */
  #post(packet: Packet) {
    if (this.#outgoing.push(packet) === 1) setImmediate(() => void this.#flush())
  }

  #dropAll() {
    this.#outgoing.length = 0
    for (const tunnel of this.#open.values()) tunnel.destroy()
  }

  async #insertAll() {
    for (let batch; (batch = this.#outgoing.splice(0, PACKETS_PER_INSERT)).length > 0;) {
      const rows = batch.map((_, row) => `($1, ${[2, 3, 4, 5, 6].map((column) => `$${row * 5 + column}`).join()})`)
      const values = batch.flatMap(({ peer, tunnel, seq, kind, body }) => [peer, tunnel, seq, kind, body])
      await this.#fleet.query(
        `WITH sent AS (
           INSERT INTO packets (sender, recipient, tunnel, seq, kind, body) VALUES ${rows.join()} RETURNING recipient)
         SELECT pg_notify('${CHANNEL}', recipient) FROM sent`,
        [this.#fleet.id, ...values],
      )
    }
  }

  async #takeAll() {
    const packets = await this.#fleet.query<Packet & { fresh: boolean }>(
      `WITH taken AS (DELETE FROM packets WHERE recipient = $1 RETURNING *)
       SELECT sender AS peer, tunnel, seq, kind, body, written > now() - $2::interval AS fresh FROM taken ORDER BY n`,
      [this.#fleet.id, OPEN_WITHIN],
    )
    const abandoned = new Set(packets.flatMap(({ kind, tunnel }) => (kind === 'close' ? tunnel : [])))
    for (const packet of packets) {
      const { peer, tunnel: id, kind, body, fresh } = packet
      if (kind === 'open' && fresh && !abandoned.has(id)) this.#accept(this.#add(id, peer), body)
      const tunnel = this.#open.get(id)
      if (tunnel) tunnel.receive(packet)
      else if (kind !== 'close') this.#post({ peer, tunnel: id, seq: -1, kind: 'close', body: NOTHING })
    }
  }
}
