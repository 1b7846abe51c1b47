// The outbox's rules of order. Each takes the entries oldest first.
import { MAX_QUEUED_MESSAGES } from '../../schemas/limits.ts'
import type { Outgoing, OutgoingMessage } from './outgoing.ts'

export const isMessage = (entry: Outgoing): entry is OutgoingMessage => entry.command.type === 'send'

/** How many of a session's messages the server does not have. The entries must have been through `withFlags`. */
export const countUnsent = (entries: Outgoing[], sessionId: string) =>
  entries.filter((entry) => entry.sessionId === sessionId && isMessage(entry) && !entry.cancelling).length

/** Refused messages stay in their conversation. Other refused commands are listed apart. */
export const isRefusedCommand = (entry: Outgoing) => entry.state === 'refused' && !isMessage(entry)

/** Sets `cancelling` and `blocked`, which follow from the other entries, and so are never stored. */
export function withFlags(entries: Outgoing[]): Outgoing[] {
  const cancelled = new Set(
    entries.flatMap(({ command, state }) =>
      command.type === 'cancel' && state !== 'refused' ? command.messageId : [],
    ),
  )
  /** By session: messages that were written up to this time wait. */
  const blockedUntil = new Map<string, number>()
  return entries.map((entry) => {
    if (!isMessage(entry)) return entry
    if (cancelled.has(entry.id)) return { ...entry, cancelling: true }
    const until = blockedUntil.get(entry.sessionId) ?? 0
    if (entry.state === 'refused') blockedUntil.set(entry.sessionId, Math.max(until, entry.blocksUntil ?? 0))
    if (entry.state === 'refused' || entry.createdAt > until) return entry
    // No message passes one that waits.
    blockedUntil.set(entry.sessionId, Infinity)
    return { ...entry, blocked: true }
  })
}

/** What was written before a Stop and still waits, so that the Stop may get there first. */
export const overtakenBy = (stop: Outgoing, entries: Outgoing[]) =>
  entries.filter(
    ({ sessionId, createdAt, state }) =>
      sessionId === stop.sessionId && createdAt < stop.createdAt && state === 'pending',
  )

/** With more messages than a Stop can name, the first ones fill the queue, and the rest are refused. */
export const idsToHold = (named: string[], overtaken: Outgoing[]) =>
  [...new Set([...named, ...overtaken.filter(isMessage).map(({ id }) => id)])].slice(0, MAX_QUEUED_MESSAGES)

/** Stop has a lane of its own, so that it waits for nothing. A lane sends one command at a time. */
export const laneOf = ({ sessionId, command }: Outgoing) =>
  command.type === 'interrupt' ? `stop ${sessionId}` : sessionId

/** The next command of each lane. `backingOff` has the ids of those that have failed, and wait to be tried again. */
export function nextToSend(entries: Outgoing[], backingOff: Set<string>): Outgoing[] {
  const next: Outgoing[] = []
  const closed = new Set<string>()
  for (const entry of withFlags(entries)) {
    const { id, sessionId, command, state, problem } = entry
    const lane = laneOf(entry)
    const kind = `${command.type} ${sessionId}`
    if (state === 'refused' || entry.cancelling || entry.blocked || closed.has(lane) || closed.has(kind)) continue
    // Nothing passes a Stop, which would then undo it.
    if (command.type === 'interrupt') closed.add(sessionId)
    if (!backingOff.has(id)) next.push(entry)
    if (!backingOff.has(id) || !problem) closed.add(lane)
    // One that the server put off holds back its own kind, but not the answer or cancel that would make room for it.
    closed.add(kind)
    // A message must not run in the mode that the user has left.
    if (command.type === 'configure') closed.add(`send ${sessionId}`)
  }
  return next
}
