import { dateTime, timeOfDay } from '../../../lib/display/format.ts'
import { intl } from '../../../lib/i18n/index.ts'

/** The time of day, with the date unless it is today's, and the year unless it is this one. */
export function Time({ at }: { at: number }) {
  const [then, now] = [new Date(at), new Date()]
  if (Number.isNaN(then.getTime())) return null
  const text =
    then.toDateString() === now.toDateString()
      ? timeOfDay(at)
      : then.getFullYear() === now.getFullYear()
        ? intl(Intl.DateTimeFormat, { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' }).format(at)
        : dateTime(at)
  return <time dateTime={then.toISOString()}>{text}</time>
}
