import type { Storage } from '../transcript-storage/index.ts'

/**
 * The sessions that were deleted here since this data folder first joined a fleet, by serial and id. They are kept for
 * good: a copy with no local session is otherwise one that a restore has lost, and PostgreSQL may itself be restored.
 */
export function deletionsIn(storage: Storage) {
  const store = storage.keyValues<true>('fleet-deletions')
  const ids = async () => (await store.list()).map(({ key }) => key.slice(key.indexOf(' ') + 1))
  return {
    add: (serial: number, id: string) => store.set(`${serial} ${id}`, true),
    ids,
    // A wipe adds it before it stops being pending.
    has: async (serial: number, id: string) =>
      !!((await storage.eraser.pending(id)) ?? (await store.get(`${serial} ${id}`))),
    /** For a planned session, which has no serial yet. */
    hasAny: async (id: string) => !!(await storage.eraser.pending(id)) || (await ids()).includes(id),
  }
}
