// What a session asks of its user. The app's sections, the command line's list and the server's index all come from here.
import type { Session } from '../schemas/session.ts'

export type SessionState = 'waiting' | 'failed' | 'ready' | 'working' | 'away' | 'idle'

/** Nobody has seen the end of its last turn, on any device. */
export const isUnread = ({ outcomePos = 0, read = 0 }: Session) => read < outcomePos

/** It waits for a machine of the fleet to make it. Any other session has at least its first event. */
export const isPlanned = (session: Session | undefined) => session?.head === 0

export const lastTurnFailed = ({ outcome, agentLost }: Session) => outcome === 'error' || !!agentLost

function stateOnItsMachine(session: Session): SessionState {
  if (session.status === 'waiting' || session.waitsInTerminal) return 'waiting'
  if (session.running || session.continuing) return 'working'
  if (!isUnread(session)) return 'idle'
  if (lastTurnFailed(session)) return 'failed'
  // Whoever stops a turn knows that it has ended.
  return session.outcome === 'done' ? 'ready' : 'idle'
}

/** What a machine that is out of reach last reported may be long over, so it counts for nothing. */
export const stateOf = (session: Session): SessionState => (session.away ? 'away' : stateOnItsMachine(session))

/** It is listed however old it is. Archiving takes it out, unless its agent cannot go on without an answer. */
export function inInbox(session: Session) {
  const state = stateOnItsMachine(session)
  return state === 'waiting' || (!session.archived && (state !== 'idle' || !!session.pinned))
}

/** The most urgent first. */
const SECTIONS = ['waiting', 'failed', 'ready', 'working', 'pinned', 'rest'] as const
export type Section = (typeof SECTIONS)[number]

export function sectionOf(session: Session): Section {
  const state = stateOf(session)
  if (state !== 'idle' && state !== 'away') return state
  return session.pinned ? 'pinned' : 'rest'
}

const rankOf = (session: Session) => SECTIONS.indexOf(sectionOf(session))

/** By section. Within one, the pinned come first, then the newest. A running turn keeps its place as it streams. */
export function compareByUrgency(a: Session, b: Session) {
  const timeOf = (session: Session) => (stateOf(session) === 'working' && session.turnStartedAt) || session.updatedAt
  return rankOf(a) - rankOf(b) || Number(!!b.pinned) - Number(!!a.pinned) || timeOf(b) - timeOf(a)
}
