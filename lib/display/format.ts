import { intl, t } from '../i18n/index.ts'

/** English only, so it is for the command line. */
export const count = (amount: number, noun: string) =>
  `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`

export const baseName = (path: string) => path.split(/[\\/]/).findLast(Boolean) ?? path

export const relativeTo = (cwd: string, path: string) =>
  path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path

export const number = (amount: number, options?: Intl.NumberFormatOptions) =>
  intl(Intl.NumberFormat, options).format(amount)

export const dollars = (amount: number) =>
  number(amount, { style: 'currency', currency: 'USD', currencyDisplay: 'narrowSymbol' })

/** "a, b, and c" */
export const listOf = (items: string[]) => intl(Intl.ListFormat).format(items)

/** Whole sentences, one after another. Chinese and Japanese put no space after their full stop. */
export const sentences = (...parts: (string | false | 0 | null | undefined)[]) =>
  parts.reduce<string>((text, part) => (part ? text + (/(^|。)$/.test(text) ? '' : ' ') + part : text), '')

export function size(bytes: number) {
  const tenths = (amount: number) => number(amount, { minimumFractionDigits: 1, maximumFractionDigits: 1 })
  if (bytes < 1000) return `${bytes} B`
  if (bytes < 999_500) return `${Math.round(bytes / 1e3)} KB`
  return bytes < 999_950_000 ? `${tenths(bytes / 1e6)} MB` : `${tenths(bytes / 1e9)} GB`
}

export const date = (time: number) => intl(Intl.DateTimeFormat, { month: 'short', day: 'numeric' }).format(time)

export const dateWithYear = (time: number) => intl(Intl.DateTimeFormat, { dateStyle: 'medium' }).format(time)

export const timeOfDay = (time: number) => intl(Intl.DateTimeFormat, { timeStyle: 'short' }).format(time)

export const dateTime = (time: number) =>
  intl(Intl.DateTimeFormat, { dateStyle: 'medium', timeStyle: 'short' }).format(time)

/** "45s", "3m 5s" or "2h 10m" */
export function duration(ms: number) {
  const all = Math.max(0, Math.round(ms / 1000))
  const [hours, minutes, seconds] = [Math.floor(all / 3600), Math.floor(all / 60) % 60, all % 60]
  if (hours) return t('{hours}h {minutes}m', { hours, minutes })
  return minutes ? t('{minutes}m {seconds}s', { minutes, seconds }) : t('{seconds}s', { seconds })
}

function ageOf(time: number, now: number) {
  const minutes = Math.floor((now - time) / 60_000)
  return { minutes, hours: Math.floor(minutes / 60), days: Math.floor(minutes / (24 * 60)) }
}

export function ago(time: number, now: number) {
  const { minutes, hours, days } = ageOf(time, now)
  if (days > 0) return days < 7 ? t('{days}d', { days }) : date(time)
  if (hours > 0) return t('{hours}h', { hours })
  return minutes > 0 ? t('{minutes}m', { minutes }) : t('now')
}

/** As `ago`, to end a sentence with. */
export function since(time: number, now: number) {
  const { minutes, hours, days } = ageOf(time, now)
  if (days > 0) return days < 7 ? t('{days}d ago', { days }) : date(time)
  if (hours > 0) return t('{hours}h ago', { hours })
  return minutes > 0 ? t('{minutes}m ago', { minutes }) : t('just now')
}

/** `file_path`, `filePath` and `file-path` all read "File path". */
export function humanize(name: string) {
  const words = name
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .replace(/[_-]+/g, ' ')
    .trim()
  return words.charAt(0).toUpperCase() + words.slice(1).toLowerCase()
}
