import { openDB, type IDBPDatabase } from 'idb'
import type { Store } from '../../client/index.ts'

const TABLE = 'values'
let opening: Promise<IDBPDatabase> | undefined

/**
 * iOS closes the databases of a page that it has suspended, often with no event, and can fail to open one just after.
 * So a failure drops the connection, and the step, which is safe to repeat, gets one more try on a new one.
 */
async function withDatabase<Result>(step: (open: IDBPDatabase) => Promise<Result>, mayRetry = true): Promise<Result> {
  const used = (opening ??= openDB('holdfast', 1, { upgrade: (created) => void created.createObjectStore(TABLE) }))
  try {
    return await step(await used)
  } catch (error) {
    // Full storage is no fault of the connection, and a late repeat could overwrite a newer value.
    if ((error as Error | null)?.name === 'QuotaExceededError') throw error
    if (opening === used) {
      opening = undefined
      used.then((open) => open.close()).catch(() => {})
    }
    if (mayRetry) return withDatabase(step, false)
    throw error
  }
}

/** Shared by every server. Each keeps its keys under its own URL. */
export const database: Store = {
  get: (key) => withDatabase((open) => open.get(TABLE, key)),
  set: (key, value) => withDatabase((open) => open.put(TABLE, value, key)),
  delete: (key) => withDatabase((open) => open.delete(TABLE, key)),
  keys: (prefix) =>
    withDatabase((open) => open.getAllKeys(TABLE, IDBKeyRange.bound(prefix, `${prefix}\uffff`))) as Promise<string[]>,
}
