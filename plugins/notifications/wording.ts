import { randomUUID } from 'node:crypto'
import { basename } from 'node:path'
import { t } from '../../lib/i18n/index.ts'
import type { LoggedEvent } from '../../schemas/events.ts'
import type { Notification } from '../../schemas/notifications.ts'
import type { Session } from '../../schemas/session.ts'
import { previewOf } from '../session-lifecycle/index.ts'
import { noticePreview } from '../../lib/node/preview-line.ts'
import { reworded } from '../../lib/notices.ts'
import { cut, oneLine, toJson } from '../../lib/text.ts'

/** Why a session calls for its user. */
export type Kind = Exclude<Notification['kind'], 'test'>

/** What can be said with no conversation text. */
export const plainBody = (kind: Notification['kind']) =>
  ({
    needs_you: t('The agent needs your answer.'),
    finished: t('The agent has finished.'),
    failed: t('The agent has stopped with an error.'),
    test: t('Notifications work.'),
  })[kind]

const headlines = () => ({ needs_you: t('Needs you'), finished: t('Done'), failed: t('Failed') })

// A push holds 4 KB, so every text in it is cut.
const NAME_LENGTH = 64
const UNDELIVERED_LENGTH = 500
const MAX_ID_BYTES = 256

export const testNotification = (machine: string, badge: number): Notification => ({
  kind: 'test',
  title: t('Holdfast on {machine}', { machine: oneLine(machine, NAME_LENGTH) }),
  body: plainBody('test'),
  tag: `test-${Date.now()}`,
  badge,
  machine: oneLine(machine, NAME_LENGTH),
  ts: Date.now(),
})

/** For a message that waited for this machine, and found its session deleted. */
export const undeliveredNotification = (machine: string, text: string, badge: number): Notification => ({
  kind: 'failed',
  title: t('Not sent: its session was deleted on {machine}', { machine: oneLine(machine, NAME_LENGTH) }),
  body: cut(text, UNDELIVERED_LENGTH),
  tag: `undelivered-${randomUUID()}`,
  badge,
  machine: oneLine(machine, NAME_LENGTH),
  ts: Date.now(),
})

function lineOf(event: LoggedEvent) {
  if (event.type === 'notice') return noticePreview(reworded(event) ?? event.text)
  return event.type === 'approval_request' && event.kind === 'plan' ? t('A plan is ready to review') : previewOf(event)
}

export function notificationFor(kind: Kind, session: Session, event: LoggedEvent, badge: number): Notification {
  const machine = oneLine(session.machine, NAME_LENGTH)
  const folder = oneLine(basename(session.cwd), NAME_LENGTH) || '/'
  const asks = event.type === 'approval_request' && Buffer.byteLength(toJson(event.id)) <= MAX_ID_BYTES
  return {
    kind,
    title: t('{headline}: {folder} on {machine}', { headline: headlines()[kind], folder, machine }),
    body: (lineOf(event) ?? session.preview) || plainBody(kind),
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
