// Which file of the index has a session. The server needs this without the rest, which only the index's thread loads.
import { join } from 'node:path'

/** More would make a damaged file cost more to build again. Fewer would slow every search. */
const SESSIONS_PER_SHARD = 50

export const shardOf = (serial: number) => Math.floor(serial / SESSIONS_PER_SHARD)
export const shardFile = (folder: string, number: number) => join(folder, `${number}.db`)
