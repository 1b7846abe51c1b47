import { closeSync, openSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { safeLine } from '../../../lib/safe-text.ts'
import { note } from '../output.ts'

/** Gives its bytes to `write`, and resolves with a name for them. */
type Download = (write: (piece: Uint8Array) => void) => Promise<string>

/** Saves to a file, or into a folder. The file gets its name only once it is whole. */
export async function save(output: string, download: Download) {
  const existing = statSync(output, { throwIfNoEntry: false })
  if (existing && !existing.isFile() && !existing.isDirectory())
    throw new Error(`${output} is no file. Leave --output out, and use a pipe.`)
  const folder = existing?.isDirectory() ? output : dirname(output)
  if (!statSync(folder, { throwIfNoEntry: false }))
    throw new Error(`There is no folder ${folder}. Make it, or choose another.`)
  const draft = join(folder, `.holdfast-download-${process.pid}`)
  const file = openSync(draft, 'wx', 0o600)
  try {
    const name = await download((piece) => writeFileSync(file, piece)).finally(() => closeSync(file))
    const path = existing?.isDirectory() ? join(output, basename(name)) : output
    renameSync(draft, path)
    note(`Wrote ${safeLine(path)}`)
  } finally {
    rmSync(draft, { force: true })
  }
}
