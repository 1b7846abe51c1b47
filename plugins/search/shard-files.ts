// Which file of the index has a session. The server needs this without the rest, which only a search loads.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'

/** More would make a damaged file cost more to build again. Fewer would slow every search. */
const SESSIONS_PER_SHARD = 50

export const shardOf = (serial: number) => Math.floor(serial / SESSIONS_PER_SHARD)
export const shardFile = (folder: string, number: number) => join(folder, `${number}.db`)

/** The highest first. */
export const storedShards = (folder: string) =>
  readdirSync(folder)
    .flatMap((name) => /^(\d+)\.db$/.exec(name)?.slice(1).map(Number) ?? [])
    .sort((a, b) => b - a)
