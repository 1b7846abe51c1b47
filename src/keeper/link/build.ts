import { createHash } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

const NOT_FOR_KEEPERS = new Set(['bundle', 'web', 'cli', 'client', 'display'])

/** Identifies the code that a keeper can load from the package at `root`. Its manifest stands for the dependencies. */
export function buildId(root: string) {
  const modulesIn = (folder: string): string[] =>
    readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
      const path = `${folder}/${entry.name}`
      if (entry.isDirectory()) return NOT_FOR_KEEPERS.has(entry.name) ? [] : modulesIn(path)
      return path.endsWith('.js') ? path : []
    })
  const modules = modulesIn('dist')
  const hash = createHash('sha256')
  for (const name of ['package.json', ...modules.sort()]) hash.update(name).update(readFileSync(join(root, name)))
  return hash.digest('hex').slice(0, 16)
}
