import { ago } from '../../../lib/display/format.ts'

/** In days however old it is, since a date would take longer to format than a list takes to print. */
export function age(time: number) {
  const days = Math.floor((Date.now() - time) / 86_400_000)
  return days > 0 ? `${days}d` : ago(time, Date.now())
}

export const since = (time: number) => (age(time) === 'now' ? 'just now' : `${age(time)} ago`)
