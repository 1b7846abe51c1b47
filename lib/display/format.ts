export const count = (amount: number, noun: string) =>
  `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`

export const baseName = (path: string) => path.split(/[\\/]/).findLast(Boolean) ?? path

export const relativeTo = (cwd: string, path: string) =>
  path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path

export function size(bytes: number) {
  if (bytes < 1000) return `${bytes} B`
  if (bytes < 999_500) return `${Math.round(bytes / 1e3)} KB`
  return bytes < 999_950_000 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`
}

let days: Intl.DateTimeFormat | undefined
/** One formatter serves every row: making one takes far longer than using it. */
export const date = (time: number) =>
  (days ??= new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' })).format(time)

export function ago(time: number, now: number) {
  const minutes = Math.floor((now - time) / 60_000)
  if (minutes < 1) return 'now'
  if (minutes < 60) return `${minutes}m`
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)}h`
  return minutes < 7 * 24 * 60 ? `${Math.floor(minutes / (24 * 60))}d` : date(time)
}

/** As `ago`, to end a sentence with. */
export function since(time: number, now: number) {
  const age = ago(time, now)
  return age === 'now' ? 'just now' : /^\d+[mhd]$/.test(age) ? `${age} ago` : age
}

/** `file_path`, `filePath` and `file-path` all read "File path". */
export function humanize(name: string) {
  const words = name
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .replace(/[_-]+/g, ' ')
    .trim()
  return words.charAt(0).toUpperCase() + words.slice(1).toLowerCase()
}
