import type { Server } from '../server.ts'
import { useLoad } from '../ui/async.ts'
import { viewOf } from '../ui/store.ts'

/** A session's links and viewers. They are fetched again when the server says that they changed, or is back. */
export function useShares({ client, sessions }: Server, id: string) {
  return useLoad(() => client.shares(id), [id, viewOf(client).shareChanges, viewOf(sessions).connection === 'open'])
}
