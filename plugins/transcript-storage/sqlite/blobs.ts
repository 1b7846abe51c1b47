import { createHash, randomUUID } from 'node:crypto'
import { createReadStream, linkSync, mkdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { mkdir, open, rename, rm, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import type { BlobInfo } from '../../../schemas/http.ts'
import { sessionNotFound } from '../../../lib/refusal.ts'
import { namesIn } from '../../../lib/node/paths.ts'
import type { BlobReader, BlobRef } from '../log-reader.ts'
import type { BlobContent, BlobWriter } from '../storage.ts'
import type { Database } from './database.ts'
import { writeFailed } from '../../../lib/node/disk-errors.ts'
import type { Reserve } from './reserve.ts'

const PIECE_BYTES = 256 * 1024
const OF_SESSION = 'SELECT b.id AS blob, mime, b.bytes FROM blobs b JOIN sessions s ON b.session = n WHERE s.id = ?'

/** A file has a random name until it is whole. */
const DRAFT_NAME = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/

/** `digest` is the SHA-256 of its content. */
export const blobId = (digest: Buffer, mime: string) => createHash('sha256').update(digest).update(mime).digest('hex')

/** Whether a blob's file is there, with all of its bytes. */
export function isIntact(path: string, bytes: number) {
  try {
    return statSync(path).size === bytes
  } catch {
    return false
  }
}

/** Makes a folder's new entries survive a power cut. Windows needs no such step, and has none. */
async function syncFolder(path: string) {
  if (process.platform === 'win32') return
  const folder = await open(path)
  await folder.sync().finally(() => folder.close())
}

/** Files that belong to a session, named by their type and content. A file is on disk before its row is committed. */
export class Blobs implements BlobReader, BlobWriter {
  readonly #db: Database
  readonly #reserve: Reserve
  readonly #root: string
  readonly #lent: string
  /** The files that are being written. */
  readonly #drafts = new Set<string>()
  readonly #listeners: Parameters<BlobWriter['watch']>[0][] = []

  constructor(db: Database, reserve: Reserve) {
    this.#reserve = reserve
    this.#db = db
    this.#root = join(dirname(db.file), 'blobs')
    this.#lent = join(dirname(db.file), 'lent')
  }

  async put(session: string, content: BlobContent, mime: string, { urgent = false } = {}): Promise<BlobInfo> {
    if (!urgent) this.#reserve.protect()
    let info: BlobInfo | undefined
    while (!info) {
      info = await this.#writeFile(session, content, mime).catch((error: unknown) => {
        if (urgent && content instanceof Uint8Array && this.#reserve.release(error)) return undefined
        throw error
      })
    }
    const { blob, bytes } = info
    const insert = () => {
      const sql = 'INSERT OR IGNORE INTO blobs SELECT n, ?, ?, ? FROM sessions WHERE id = ?'
      const added = this.#db.run(sql, blob, mime, bytes, session)
      return this.#db.run('UPDATE sessions SET bytes = bytes + ? WHERE id = ?', added * bytes, session)
    }
    if (!(await this.#db.write(insert, { canWait: !urgent }))) {
      await this.removeAll(session)
      throw sessionNotFound()
    }
    for (const listener of this.#listeners) listener(session, info)
    return info
  }

  watch(listener: Parameters<BlobWriter['watch']>[0]) {
    this.#listeners.push(listener)
  }

  async list(session: string) {
    return this.#db.all<BlobInfo>(OF_SESSION, session)
  }

  async info(session: string, blob: string): Promise<BlobInfo | undefined> {
    const info = await this.recorded(session, blob)
    return info && (await this.has(session, info)) ? info : undefined
  }

  async has(session: string, { blob, bytes }: BlobRef) {
    return isIntact(this.#path(session, blob), bytes)
  }

  async recorded(session: string, blob: string): Promise<BlobInfo | undefined> {
    const row = this.#db.get<BlobInfo>(`${OF_SESSION} AND b.id = ?`, session, blob)
    return row && { ...row }
  }

  async content(session: string, { blob, bytes }: BlobRef) {
    const path = this.#path(session, blob)
    // Reading a small one at once costs a fraction of the trips to the thread pool.
    return bytes <= PIECE_BYTES ? readFileSync(path) : createReadStream(path, { highWaterMark: PIECE_BYTES })
  }

  /** A hard link, which costs no copy. One that a keeper may be reading stays, unless the blob's file was replaced. */
  lend(session: string, blob: string) {
    const [file, link] = [this.#path(session, blob), join(this.#lent, session, blob)]
    try {
      if (statSync(file).ino === statSync(link, { throwIfNoEntry: false })?.ino) return link
      mkdirSync(dirname(link), { recursive: true, mode: 0o700 })
      rmSync(link, { force: true })
      linkSync(file, link)
      return link
    } catch {
      // A disk with no room even for a link must not keep the message from the agent.
      return file
    }
  }

  /** Only for ids that storage has given out. */
  #path(session: string, blob: string) {
    return join(this.#root, session, blob)
  }

  async removeAll(session: string) {
    for (const root of [this.#root, this.#lent]) await rm(join(root, session), { recursive: true, force: true })
  }

  /** Removes the files that a killed server was writing. */
  async sweep() {
    for (const session of await namesIn(this.#root)) {
      for (const name of await namesIn(join(this.#root, session))) {
        const path = this.#path(session, name)
        if (DRAFT_NAME.test(name) && !this.#drafts.has(path)) await rm(path, { force: true })
      }
    }
  }

  /** Hashed and written a piece at a time, so that a large file holds nothing up. */
  async #writeFile(session: string, content: BlobContent, mime: string): Promise<BlobInfo> {
    const hash = createHash('sha256')
    let bytes = 0
    async function* pieces() {
      for await (const part of content instanceof Uint8Array ? [content] : content) {
        for (let at = 0; at < part.length; at += PIECE_BYTES) {
          const piece = part.subarray(at, at + PIECE_BYTES)
          hash.update(piece)
          bytes += piece.length
          yield piece
        }
      }
    }

    const draft = this.#path(session, randomUUID())
    const folder = dirname(draft)
    this.#drafts.add(draft)
    try {
      const madeFolder = await mkdir(folder, { recursive: true, mode: 0o700 })
      await writeFile(draft, pieces(), { mode: 0o600, flush: true })
      const blob = blobId(hash.digest(), mime)
      await rename(draft, this.#path(session, blob))
      await Promise.all((madeFolder ? [folder, this.#root, dirname(this.#root)] : [folder]).map(syncFolder))
      return { blob, mime, bytes }
    } catch (error) {
      await rm(draft, { force: true }).catch(() => {})
      throw writeFailed(error)
    } finally {
      this.#drafts.delete(draft)
    }
  }
}
