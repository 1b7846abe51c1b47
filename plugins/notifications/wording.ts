import { basename } from 'node:path'
import type { LoggedEvent } from '../../schemas/events.ts'
import type { Notification } from '../../schemas/notifications.ts'
import type { Session } from '../../schemas/session.ts'
import { previewOf } from '../session-lifecycle/index.ts'
import { noticePreview } from '../../lib/node/preview-line.ts'
import { oneLine, toJson } from '../../lib/text.ts'

/** Why a session calls for its user. */
export type Kind = Exclude<Notification['kind'], 'test'>

/** What can be said with no conversation text. */
export const PLAIN: Record<Notification['kind'], string> = {
  needs_you: 'The agent needs your answer.',
  finished: 'The agent has finished.',
  failed: 'The agent has stopped with an error.',
  test: 'Notifications work.',
}

const HEADLINES = { needs_you: 'Needs you', finished: 'Done', failed: 'Failed' }

// A push holds 4 KB, so every text in it is cut.
const NAME_LENGTH = 64
const MAX_ID_BYTES = 256

export const testNotification = (machine: string, badge: number): Notification => ({
  kind: 'test',
  title: `Holdfast on ${oneLine(machine, NAME_LENGTH)}`,
  body: PLAIN.test,
  tag: `test-${Date.now()}`,
  badge,
  machine: oneLine(machine, NAME_LENGTH),
  ts: Date.now(),
})

export function notificationFor(kind: Kind, session: Session, event: LoggedEvent, badge: number): Notification {
  const machine = oneLine(session.machine, NAME_LENGTH)
  const folder = oneLine(basename(session.cwd), NAME_LENGTH) || '/'
  const asks = event.type === 'approval_request' && Buffer.byteLength(toJson(event.id)) <= MAX_ID_BYTES
  return {
    kind,
    title: `${HEADLINES[kind]}: ${folder} on ${machine}`,
    body: (event.type === 'notice' ? noticePreview(event.text) : (previewOf(event) ?? session.preview)) || PLAIN[kind],
    tag: `${session.id}-${event.pos}`,
    badge,
    machine,
    ts: event.ts,
    folder,
    sessionId: session.id,
    sessionTitle: oneLine(session.title, 80),
    pos: event.pos,
    approvalId: asks ? event.id : undefined,
  }
}
