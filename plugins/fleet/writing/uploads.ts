// Attachments for a machine that is away. They wait in the database, and its owner moves them to its own disk.
import type { FastifyInstance } from 'fastify'
import { createHash, randomUUID } from 'node:crypto'
import type { BlobInfo } from '../../../schemas/http.ts'
import { unlessDeleted } from '../../../lib/refusal.ts'
import { blobId } from '../../transcript-storage/index.ts'
import type { Fleet } from '../fleet.ts'
import type { Member } from '../members.ts'
import { toBeMade } from './tables.ts'

const PIECE_BYTES = 512 * 1024

/** The blob gets the id that its owner will give it. */
export async function keepUpload(
  fleet: Fleet,
  owner: Member,
  session: string,
  content: AsyncIterable<Uint8Array>,
  mime: string,
): Promise<BlobInfo> {
  const id = randomUUID()
  const hash = createHash('sha256')
  const held: Uint8Array[] = []
  let [pieces, bytes, stored] = [0, 0, 0]
  async function store(blob?: string) {
    const values = [id, pieces++, owner.id, session, mime, blob, Buffer.concat(held.splice(0))]
    await fleet.query('INSERT INTO uploads VALUES ($1, $2, $3, $4, $5, $6, $7)', values)
    stored = bytes
  }

  try {
    for await (const part of content) {
      hash.update(part)
      held.push(part)
      if ((bytes += part.length) - stored >= PIECE_BYTES) await store()
    }
    const blob = blobId(hash.digest(), mime)
    await store(blob)
    return { blob, mime, bytes }
  } catch (error) {
    await fleet.query('DELETE FROM uploads WHERE id = $1', [id]).catch(() => {})
    throw error
  }
}

/** Stores every whole upload that waits for this member. Run one at a time. */
export async function takeUploads({ storage }: FastifyInstance, fleet: Fleet) {
  const uploads = await fleet.query<{ id: string; session: string; mime: string; last: number }>(
    `SELECT id, session, mime, piece AS last FROM uploads
     WHERE owner = $1 AND blob IS NOT NULL AND NOT ${toBeMade('uploads.session')}`,
    [fleet.id],
  )
  for (const { id, session, mime, last } of uploads) {
    async function* content() {
      for (let piece = 0; piece <= last; piece++) {
        const sql = 'SELECT bytes FROM uploads WHERE id = $1 AND piece = $2'
        for (const { bytes } of await fleet.query<{ bytes: Buffer }>(sql, [id, piece])) yield bytes
      }
    }
    if (await storage.sessions.get(session).catch(unlessDeleted))
      await storage.blobs.put(session, content(), mime).catch(unlessDeleted)
    await fleet.query('DELETE FROM uploads WHERE id = $1', [id])
  }
}
