import { openDB, type IDBPDatabase } from 'idb'
import type { Store } from '../../client/index.ts'

const TABLE = 'values'
let opening: Promise<IDBPDatabase> | undefined

function connect() {
  return (opening ??= openDB('holdfast', 1, {
    upgrade: (created) => void created.createObjectStore(TABLE),
    // iOS closes the databases of a page that it has suspended.
    terminated: () => (opening = undefined),
  }))
}

/** Shared by every server. Each keeps its keys under its own URL. */
export const database: Store = {
  get: async (key) => (await connect()).get(TABLE, key),
  set: async (key, value) => (await connect()).put(TABLE, value, key),
  delete: async (key) => (await connect()).delete(TABLE, key),
  keys: async (prefix) =>
    (await (await connect()).getAllKeys(TABLE, IDBKeyRange.bound(prefix, `${prefix}\uffff`))) as string[],
}
