import { randomUUID } from 'node:crypto'
import type { Notification } from '../../schemas/notifications.ts'
import { t } from '../../lib/i18n/index.ts'
import { cut, oneLine } from '../../lib/text.ts'

/** For a message that waited for this machine, and found its session deleted. A push holds 4 KB. */
export const undelivered = (machine: string, text: string, badge: number): Notification => ({
  kind: 'failed',
  title: t('Not sent: its session was deleted on {machine}', { machine: oneLine(machine, 64) }),
  body: cut(text, 500),
  tag: `undelivered-${randomUUID()}`,
  badge,
  machine: oneLine(machine, 64),
  ts: Date.now(),
})
