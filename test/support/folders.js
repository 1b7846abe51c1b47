import './fresh-build.js'
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

const made = []
process.on('exit', () => made.forEach((folder) => rmSync(folder, { recursive: true, force: true, maxRetries: 5 })))

/** An empty folder outside the checkout, removed when this process ends. */
export function tempFolder() {
  made.push(realpathSync(mkdtempSync(join(tmpdir(), 'holdfast-'))))
  return made.at(-1)
}
