import type { FastifyInstance } from 'fastify'
import { randomBytes, randomUUID } from 'node:crypto'
import type { Session } from '../../schemas/session.ts'
import { DEFAULT_SHARE_HOURS, shareToken } from '../../schemas/share-token.ts'
import type { NewShare, Share, ShareLink } from '../../schemas/shares.ts'
import { asRefusal, Refusal, unlessDeleted, withoutCause } from '../../lib/refusal.ts'
import { isPlanned } from '../../lib/session-state.ts'
import { oneLine } from '../../lib/text.ts'
import { hashToken, LOCAL_DEVICE_ID, type Credential } from '../access/index.ts'
import type { KeyValueStore } from '../transcript-storage/index.ts'
import { Viewers, type ShareViewer } from './viewers.ts'

const MAX_SHARES = 200
/** Changes are announced together, so that viewers who come and go cannot keep the owner's devices busy. */
const ANNOUNCE_MS = 500
/** An expired share is cleared away at once, and at most this much later if that fails. */
const SWEEP_MS = 60_000

/** Stored under its token's hash. */
interface StoredShare extends Omit<Share, 'viewers'> {
  sessionId: string
  /** Tells the session from a later one with the same id. One that waits for its machine to make it has none yet. */
  sessionCreatedAt?: number
  /** The hash of the token that made it, unless that was the local one. */
  madeWith?: string
}

function describe({ id, name, createdAt, expiresAt }: StoredShare, watching: ShareViewer[]): Share {
  const viewers = watching.flatMap(({ shareId, viewer }) => (shareId === id ? viewer : []))
  return { id, name, createdAt, expiresAt, viewers }
}

/** A share's life. It ends when it expires or is ended, with its session, or with the token that made it. */
export class Shares {
  readonly viewers = new Viewers((sessionId) => this.#announce(sessionId))
  readonly #app: FastifyInstance
  readonly #stored: KeyValueStore<StoredShare>
  readonly #unannounced = new Set<string>()
  #sweepTimer: NodeJS.Timeout | undefined
  #closed = false

  constructor(app: FastifyInstance) {
    this.#app = app
    this.#stored = app.storage.keyValues('shares')
  }

  async find(tokenHash: string): Promise<Credential | undefined> {
    const share = await this.#stored.get(tokenHash)
    if (!share) return undefined
    const works = await this.#works(share).catch((error: unknown) => {
      throw withoutCause(asRefusal(error, this.#app.log))
    })
    if (!works) return undefined
    const { id, createdAt, sessionId } = share
    return { tokenHash, scope: 'share', sessionId, device: { id, name: 'Viewer', createdAt } }
  }

  async list(sessionId: string): Promise<Share[]> {
    const shares = await this.#working(await this.#of(sessionId))
    const watching = shares.length > 0 ? await this.viewers.everywhere(sessionId) : []
    return shares.map((share) => describe(share, watching))
  }

  async create(session: Session, request: NewShare, maker: Credential): Promise<ShareLink> {
    const all = await this.#stored.list()
    if (all.length >= MAX_SHARES && (await this.#working(all)).length >= MAX_SHARES)
      throw new Refusal(409, 'too_many_shares', `A server has at most ${MAX_SHARES} shared links. End one first.`)
    const token = shareToken(session.id, randomBytes(32).toString('base64url'))
    const createdAt = Date.now()
    const share: StoredShare = {
      id: randomUUID(),
      name: oneLine(request.name ?? '', 64) || undefined,
      createdAt,
      expiresAt: createdAt + Math.ceil((request.hours ?? DEFAULT_SHARE_HOURS) * 3_600_000),
      sessionId: session.id,
      sessionCreatedAt: isPlanned(session) ? undefined : session.createdAt,
      madeWith: maker.device.id === LOCAL_DEVICE_ID ? undefined : maker.tokenHash,
    }
    await this.#stored.set(hashToken(token), share)
    this.#announce(session.id)
    void this.sweep()
    const { address } = this.#app
    const { phoneUrl } = address.describe()
    const link = `${address.publicUrl ?? phoneUrl ?? address.localUrl}/#share=${token}`
    return { ...describe(share, []), link, localOnly: phoneUrl ? undefined : true }
  }

  async end(sessionId: string, id: string) {
    const found = (await this.#of(sessionId)).find(({ value }) => value.id === id)
    if (!found) throw new Refusal(404, 'share_not_found', 'This session has no such link. It may have ended already.')
    await this.#stored.delete(found.key)
    await this.#app.credentials.recheck()
    this.#announce(sessionId)
  }

  /** For a deleted session. */
  async wipe(sessionId: string) {
    for (const { key } of await this.#of(sessionId)) await this.#stored.delete(key)
  }

  /** Closes the sockets of expired shares and removes them. It runs again when the next one expires. */
  async sweep() {
    let next: number | undefined
    try {
      for (const { key, value } of await this.#stored.list()) {
        if (value.expiresAt > Date.now()) next = Math.min(next ?? Infinity, value.expiresAt)
        else {
          await this.#app.credentials.recheck()
          await this.#stored.delete(key)
          this.#announce(value.sessionId)
        }
      }
    } catch (error) {
      if (!this.#closed) this.#app.log.warn(error, 'Expired shares could not be removed')
      next = Infinity
    }
    clearTimeout(this.#sweepTimer)
    if (next === undefined || this.#closed) return
    this.#sweepTimer = setTimeout(() => void this.sweep(), Math.min(Math.max(next - Date.now(), 1), SWEEP_MS)).unref()
  }

  close() {
    this.#closed = true
    clearTimeout(this.#sweepTimer)
  }

  /** The newest first. */
  async #of(sessionId: string) {
    return (await this.#stored.list()).filter(({ value }) => value.sessionId === sessionId)
  }

  async #working(rows: { value: StoredShare }[]) {
    const works = await Promise.all(rows.map(({ value }) => this.#works(value)))
    return rows.flatMap(({ value }, index) => (works[index] ? value : []))
  }

  async #works({ expiresAt, madeWith, sessionId, sessionCreatedAt }: StoredShare) {
    if (expiresAt <= Date.now() || (madeWith && !(await this.#app.credentials.find(madeWith)))) return false
    const session = await this.#app.directory.get(sessionId).catch(unlessDeleted)
    return !!session && session.createdAt === (sessionCreatedAt ?? session.createdAt)
  }

  #announce(sessionId: string) {
    if (this.#unannounced.has(sessionId)) return
    this.#unannounced.add(sessionId)
    setTimeout(() => {
      this.#unannounced.delete(sessionId)
      this.#app.sockets.broadcast({ type: 'shares_changed', id: sessionId })
      if (!this.#closed) this.viewers.otherMembers?.announce(sessionId)
    }, ANNOUNCE_MS).unref()
  }
}
