// How a session looks while its machine is away. What it was doing may be long over, and nothing can be answered.
import type { Session } from '../../../schemas/session.ts'

const ACTIVITY = [
  'background',
  'tasks',
  'continuing',
  'importing',
  'openInTerminal',
  'waitsInTerminal',
  'turnStartedAt',
] as const

export function asAway(session: Session): Session {
  const away: Session = { ...session, away: true, running: false, status: 'idle' }
  for (const field of ACTIVITY) delete away[field]
  return away
}
