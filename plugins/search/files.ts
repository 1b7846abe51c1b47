import { join } from 'node:path'

/** More would slow the search that follows a deletion, which waits for them to be indexed again. Fewer, every search. */
const SESSIONS_PER_SHARD = 50

export const shardOf = (serial: number) => Math.floor(serial / SESSIONS_PER_SHARD)
export const shardFile = (folder: string, number: number) => join(folder, `${number}.db`)
