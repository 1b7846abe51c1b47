import type { Session } from '../../schemas/session.ts'
import { isUnread } from '../../lib/session-state.ts'
import type { Client } from './client.ts'
import { sessionPath } from './http.ts'
import { ignore } from './platform.ts'

/**
 * Tells every device that the end of the session's last turn has been seen. The user did not ask for this, so it
 * bypasses the outbox, where it would show as waiting or refused. If it is lost, the session just stays unread.
 */
export function markRead(client: Client, session: Session) {
  if (!isUnread(session) || session.away) return undefined
  const body = { type: 'configure', id: `read-${session.head}`, read: session.head }
  return client.request('POST', sessionPath(session.id, '/commands'), { body }).catch(ignore)
}
