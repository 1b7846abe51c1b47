import { createHash, randomUUID } from 'node:crypto'
import { realpathSync } from 'node:fs'
import { hostname } from 'node:os'
import type { Query } from './connection.ts'
import { nameTaken, runningTwice } from './problems.ts'

/** A member is away when its last heartbeat is older than this, by the database's clock. */
const AWAY = `(stopped OR seen_at < now() - interval '8 seconds')`

/** What a member says of itself with each heartbeat. */
export interface MemberInfo {
  /** Its version of Holdfast. */
  version?: string
  publicUrl?: string
  /** Set if it has a --notify-url. Members with the same one have the same hash. */
  notifyUrlHash?: string
  /** How many events it has committed but not copied. */
  behind?: number
}

export interface Member {
  /** It is kept in the member's data folder. Unlike the name, it never changes. */
  id: string
  name: string
  away: boolean
  /** Its last heartbeat, by the database's clock. */
  seenAt: number
  /** No server will ever take a command for it: it holds sessions that a restored machine no longer has. */
  retired: boolean
  info: MemberInfo
}

export const MEMBERS = `SELECT coalesce(json_agg(m ORDER BY name), '[]') FROM (
  SELECT id, name, ${AWAY} AS away, (extract(epoch FROM seen_at) * 1000)::bigint AS "seenAt", retired, info::json
  FROM members WHERE name IS NOT NULL) m`

/** Tells a data folder from a copy of it. */
export const placeOf = (data: string) =>
  createHash('sha256')
    .update(`${hostname()}\n${realpathSync(data)}`)
    .digest('hex')

interface Joiner {
  id: string
  name: string
  place: string
  /** The runs that this process has had. */
  runs: Set<string>
}

/**
 * Takes a member's row, and resolves with its id and its new run. The id is a new one for a copy of a data folder that
 * has been given a name of its own. Run it under the lock of `migrate`.
 */
export async function enrol(query: Query, { id, name, place, runs }: Joiner) {
  const rows = await query<{ id: string; name: string | null; place: string; run: string; away: boolean }>(
    `SELECT id, name, place, run, ${AWAY} AS away FROM members WHERE id = $1 OR name = $2`,
    [id, name],
  )
  // A data folder that was restored from before its first join has a new id, and is still the same machine.
  const own = rows.find((row) => row.id === id) ?? rows.find((row) => row.place === place && row.away)
  id = own?.id ?? id
  if (rows.some((row) => row !== own)) throw nameTaken(name)
  if (own?.name && own.name !== name && own.place !== place) id = randomUUID()
  else if (own && !own.away && !runs.has(own.run)) {
    // A server that was killed a moment ago looks alive too. The data folder's lock proves that it is not.
    const isRestart = own.place === place && runs.size === 0
    if (!isRestart) throw runningTwice(name)
  }
  const run = randomUUID()
  runs.add(run)
  const [joined] = await query<{ version: number }>(
    `INSERT INTO members (id, name, place, run) VALUES ($1, $2, $3, $4)
     ON CONFLICT (id) DO UPDATE SET name = $2, place = $3, run = $4, seen_at = now(), stopped = false RETURNING version`,
    [id, name, place, run],
  )
  return { id, run, version: joined!.version }
}
