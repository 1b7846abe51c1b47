import { readdir } from 'node:fs/promises'
import { isAbsolute, relative, sep } from 'node:path'

/** Whether `path` is `root` or lies under it. It goes by the names alone, and follows no link. */
export function isWithin(root: string, path: string) {
  const way = relative(root, path)
  return !isAbsolute(way) && way.split(sep)[0] !== '..'
}

/** The names in a folder, or none if it cannot be read. */
export const namesIn = (folder: string) => readdir(folder).catch((): string[] => [])
