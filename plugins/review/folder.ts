import { lstat, readlink, realpath, stat } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import type { FolderFile } from '../../schemas/review.ts'
import { openUserFile, type OwnFiles } from '../../lib/node/own-files.ts'
import { isWithin } from '../../lib/node/paths.ts'
import type { RawPath } from '../../lib/node/raw-path.ts'
import { Refusal } from '../../lib/refusal.ts'
import { MAX_FILE_BYTES } from './limits.ts'
import { decode, normalize } from './text.ts'

const bytesOf = (path: RawPath) => Buffer.from(path, 'latin1')

/** The file may have been swapped since it was looked at, so this follows no link, waits on no pipe and has an end. */
async function readFirstBytes(path: string | Buffer, bytes: number, own?: OwnFiles) {
  const file = await openUserFile(path, { followLink: false, own })
  const { buffer, bytesRead } = await file.read(Buffer.alloc(bytes), 0, bytes, 0).finally(() => file.close())
  return buffer.subarray(0, bytesRead)
}

interface DiskFile {
  bytes: number
  /** As git writes it. */
  mode: string
  /** Changes when the file does. */
  stamp: string
  changedAt: number
  /** Undefined if it cannot be read. */
  read(): Promise<Buffer | undefined>
}

/** A file as git sees it: a link's content is the name of its target, and nothing lies behind a linked folder. */
export async function onDisk(
  { root, own }: { root: RawPath; own: OwnFiles },
  path: RawPath,
): Promise<DiskFile | undefined> {
  const whole = resolve(root, path)
  const name = bytesOf(whole)
  const found = await lstat(name).catch(() => undefined)
  if (!found || !(found.isFile() || found.isSymbolicLink())) return undefined
  const parent = await realpath(bytesOf(dirname(whole)), 'latin1').catch(() => undefined)
  if (parent !== dirname(whole) || !isWithin(root, parent)) return undefined
  return {
    bytes: found.size,
    mode: found.isSymbolicLink() ? '120000' : found.mode & 0o100 ? '100755' : '100644',
    stamp: `${found.size} ${found.mtimeMs}`,
    changedAt: found.ctimeMs,
    read: () =>
      (found.isFile() ? readFirstBytes(name, found.size, own) : readlink(name, 'buffer')).catch(() => undefined),
  }
}

export function missing(path: string): never {
  throw new Refusal(404, 'file_not_found', `The session's folder has no readable file ${path}.`)
}

/** Where a path really is, and the session's folder too. Refuses one that leads out of that folder. */
export async function locate(cwd: string, path: string) {
  const outside = () => new Refusal(403, 'outside_folder', "Only files inside the session's folder can be viewed.")
  const root = await realpath(cwd).catch(() => missing(path))
  const asked = resolve(cwd, path)
  if (!isWithin(cwd, asked) && !isWithin(root, asked)) throw outside()
  const real = await realpath(asked).catch(() => missing(path))
  if (!isWithin(root, real)) throw outside()
  return { root, real }
}

/** Opens a plain file of the session's folder: never a pipe, a device or one of the server's own. */
export async function openInFolder(cwd: string, path: string) {
  const { real } = await locate(cwd, path)
  if (!(await stat(real).catch(() => undefined))?.isFile()) missing(path)
  const file = await openUserFile(real, { followLink: false }).catch((error: unknown) => {
    if (error instanceof Refusal) throw error
    return missing(path)
  })
  const found = await file.stat().catch(() => undefined)
  if (found?.isFile()) return { file, size: found.size, mtimeMs: found.mtimeMs }
  await file.close()
  return missing(path)
}

export async function viewFile(cwd: string, path: string): Promise<FolderFile> {
  const { file, size } = await openInFolder(cwd, path)
  const about = { path, bytes: size }
  try {
    if (size > MAX_FILE_BYTES) return { ...about, omitted: 'too_large' }
    const { buffer, bytesRead } = await file.read(Buffer.alloc(size), 0, size, 0).catch(() => missing(path))
    const text = await normalize(buffer.subarray(0, bytesRead))
    return text ? { ...about, text: await decode(text) } : { ...about, omitted: 'binary' }
  } finally {
    await file.close()
  }
}
