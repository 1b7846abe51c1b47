// How messages for later are put to the user, in the device's time zone.
import type { EventOf, Session } from '../../schemas/index.ts'
import { t } from '../i18n/index.ts'
import { date, dateWithYear, timeOfDay } from './format.ts'

/** The values for a sentence about a time. `date` is left out for today. */
export function momentOf(at: number) {
  const [then, now] = [new Date(at), new Date()]
  const day = then.getFullYear() === now.getFullYear() ? date(at) : dateWithYear(at)
  return { time: timeOfDay(at), date: then.toDateString() === now.toDateString() ? undefined : day }
}

export function sendsAt(at: number) {
  const { date, time } = momentOf(at)
  return date ? t('Sends at {time} on {date}', { date, time }) : t('Sends at {time}', { time })
}

/** When a queued message will go by itself. Nothing if it is paused, or only waits for a turn to end. */
export function dueAt({ pos, sendAt }: EventOf<'message_queued'>, session?: Session) {
  // The session's state comes after the events of its commit.
  return !session || session.head < pos || session.scheduled?.includes(pos) ? sendAt : undefined
}
