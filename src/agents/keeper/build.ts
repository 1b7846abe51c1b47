import { createHash } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

/** Identifies the code that a keeper can load from the package at `root`. Its manifest stands for the dependencies. */
export function buildId(root: string) {
  const modules = ['dist/schemas', 'dist/plugins', 'dist/src/agents'].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.js'))
      .map((name) => join(folder, name)),
  )
  const hash = createHash('sha256')
  for (const name of ['package.json', ...modules.sort()]) hash.update(name).update(readFileSync(join(root, name)))
  return hash.digest('hex').slice(0, 16)
}
