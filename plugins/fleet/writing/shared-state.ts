// Keeps a few small stores the same on every member. Each member works from its own copy, with or without PostgreSQL.
import type { FastifyInstance } from 'fastify'
import { createHash } from 'node:crypto'
import { toJson } from '../../../lib/text.ts'
import type { KeyValueStore } from '../../transcript-storage/index.ts'
import { coalesce } from '../coalesce.ts'
import type { Fleet } from '../fleet.ts'

export interface SharedStore {
  topic: string
  /** A key that has been removed never comes back, whatever a member or a backup still has. */
  removalIsFinal?: boolean
  list(): Promise<{ key: string; value: unknown }[]>
  /** Keys that are known here to have been removed. */
  removed?(): Promise<string[]>
  /** Puts `value`, or nothing, in place of `before`. */
  replace(key: string, before: unknown, value: unknown): Promise<unknown>
}

/** In place of a fingerprint. */
const GONE = 'gone'
const UNSENT = 'unsent'

const inOrder = (_key: string, value: unknown) =>
  value && typeof value === 'object' && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value

export const fingerprint = (value: unknown) =>
  value === undefined || value === null
    ? GONE
    : createHash('sha256').update(JSON.stringify(value, inOrder)).digest('base64')

const byKey = <Value>(entries: { key: string; value: Value }[]) =>
  new Map(entries.map(({ key, value }) => [key, value]))

/**
 * Whose value wins. Each argument is a fingerprint: of this member's value, of the database's if it has a row, and of
 * the value that the two last agreed on, if they ever have.
 */
function winner(here: string, there: string | undefined, agreed: string | undefined, removalIsFinal = false) {
  if (there === undefined) return 'here'
  if (removalIsFinal && there === GONE) return 'there'
  if (removalIsFinal && here === GONE && agreed !== undefined) return 'here'
  if (agreed === undefined) return there === GONE ? 'here' : 'there'
  return here === agreed ? 'there' : 'here'
}

export class SharedState {
  readonly #app: FastifyInstance
  readonly #fleet: Fleet
  readonly #stores: SharedStore[]
  /** The fingerprint of both sides as they were when there was last nothing to do. */
  #settled = ''

  /** Stores are brought up to date in their order, so a later one may refer to an earlier one. */
  constructor(app: FastifyInstance, fleet: Fleet, stores: SharedStore[]) {
    this.#app = app
    this.#fleet = fleet
    this.#stores = stores
  }

  readonly sync = coalesce(async () => {
    const { query } = this.#fleet
    const [digest] = await query(`SELECT md5(string_agg(s::text, '' ORDER BY topic, key)) FROM shared s`)
    const local = await Promise.all(this.#stores.map((store) => store.list()))
    const state = fingerprint([digest, local])
    if (state === this.#settled) return
    const rows = await query<{ topic: string; key: string; value: unknown }>('SELECT topic, key, value FROM shared')
    let changed = false
    for (const store of this.#stores)
      changed = (await this.#reconcile(store, byKey(rows.filter(({ topic }) => topic === store.topic)))) || changed
    this.#settled = changed ? '' : state
    if (changed) await this.#app.credentials.recheck()
  })

  /** Resolves with whether either side has changed. */
  async #reconcile(store: SharedStore, remote: Map<string, unknown>) {
    const agreements: KeyValueStore<string> = this.#app.storage.keyValues(`fleet-agreed ${store.topic}`)
    const [local, agreed] = [byKey(await store.list()), byKey(await agreements.list())]
    const removed = new Set(await store.removed?.())
    let changed = false
    for (const key of new Set([...local.keys(), ...remote.keys(), ...agreed.keys(), ...removed])) {
      const before = removed.has(key) ? GONE : agreed.get(key)
      const value = store.removalIsFinal && before === GONE ? undefined : local.get(key)
      const [here, there] = [fingerprint(value), remote.has(key) ? fingerprint(remote.get(key)) : undefined]
      const side = winner(here, there, before, store.removalIsFinal)
      const result = side === 'here' ? value : (remote.get(key) ?? undefined)
      const after = fingerprint(result)
      if (after !== fingerprint(local.get(key))) await store.replace(key, local.get(key), result)
      if (after !== there) {
        // If it is removed here before this member hears that it was stored, it must not be taken for news.
        if (before === undefined) await agreements.set(key, UNSENT)
        await this.#store(store, key, result)
      }
      if (after !== agreed.get(key)) await agreements.set(key, after)
      changed ||= after !== there || after !== fingerprint(local.get(key))
    }
    return changed
  }

  #store({ topic, removalIsFinal = false }: SharedStore, key: string, value: unknown) {
    return this.#fleet.query(
      `WITH put AS (
         INSERT INTO shared VALUES ($1, $2, $3)
         ON CONFLICT (topic, key) DO UPDATE SET value = $3 WHERE shared.value IS NOT NULL OR NOT $4)
       SELECT pg_notify('shared', '')`,
      [topic, key, value === undefined ? null : toJson(value), removalIsFinal],
    )
  }
}
