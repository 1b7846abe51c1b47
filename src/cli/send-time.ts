import { InvalidArgumentError } from 'commander'

const FORMS = 'Give a time such as 15:00 or 3pm, a date and time such as 2027-01-31T09:00, or a delay such as 2h.'
/** A script's "now" has passed by the time that it is read. */
const GRACE_MS = 60_000

/** The next time that the clock here shows this. */
function nextOnClock(text: string) {
  const [, hour, minute, second = 0, half] = /^(\d\d?)(?::([0-5]\d)(?::([0-5]\d))?)? ?([ap]m)?$/i.exec(text) ?? []
  if (!(minute ?? half) || Number(hour) > (half ? 12 : 23)) return undefined
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : Number(hour)
  const today = new Date()
  const on = (days: number) =>
    new Date(
      today.getFullYear(),
      today.getMonth(),
      today.getDate() + days,
      hours,
      Number(minute ?? 0),
      Number(second),
    ).getTime()
  return on(0) > today.getTime() ? on(0) : on(1)
}

/** `Date` alone would read much else, and take 30 February for a day in March. */
function dateAndTime(text: string) {
  const day = /^(\d{4}-\d\d-\d\d)[T ]\d\d:\d\d/.exec(text)?.[1]
  return day && new Date(day).toJSON()?.startsWith(day) ? Date.parse(text.replace(' ', 'T')) : undefined
}

/** Reads the value of `--at`. `delay` reads one such as `2h`. */
export function sendTime(text: string, delay: (text: string) => number) {
  const [, wait] = /^\+?([\d.]+[smhdw])$/.exec(text) ?? []
  const at = wait
    ? Date.now() + delay(wait)
    : /^\d{13}$/.test(text)
      ? Number(text)
      : (nextOnClock(text) ?? dateAndTime(text))
  if (at === undefined || Number.isNaN(new Date(at).getTime())) throw new InvalidArgumentError(FORMS)
  if (at < Date.now() - GRACE_MS) throw new InvalidArgumentError('That time has passed.')
  return Math.round(at)
}
