// The user's files, by names of any bytes, through calls that follow no link and wait on no pipe.
import fs, { constants } from 'node:fs'
import { dirname, join } from 'node:path'
import { identityOf, OwnFiles } from '../../../lib/node/own-files.ts'
import { rawPath, type RawPath } from '../../../lib/node/raw-path.ts'

/** Text is quicker to hand to the system, where it means the same. */
export const systemPath = (path: RawPath) => (/[\x80-\xff]/.test(path) ? Buffer.from(path, 'latin1') : path)
export const codeOf = (error: unknown) => (error as NodeJS.ErrnoException).code ?? ''
export const modeOf = (stats: fs.Stats) => (stats.isSymbolicLink() ? 0o777 : stats.mode & 0o7777)
export const namesIn = (folder: RawPath) => fs.readdirSync(systemPath(folder), 'latin1')

const IF_THERE = { throwIfNoEntry: false }
export const isGone = (error: unknown) => ['ENOENT', 'ENOTDIR', 'ELOOP'].includes(codeOf(error))

/** Undefined only if nothing is there. */
export function lstat(path: string | Buffer) {
  try {
    return fs.lstatSync(path, IF_THERE)
  } catch (error) {
    if (isGone(error)) return undefined
    throw error
  }
}

/** Whether there is no link among a path's folders. */
export function isDirect(path: RawPath) {
  try {
    return fs.realpathSync.native(systemPath(dirname(path)), 'latin1') === dirname(path)
  } catch (error) {
    if (isGone(error)) return false
    throw error
  }
}

const neverClosed: number[] = []

/** Reads files for one job, but never the server's own: closing one of its databases would drop that one's locks. */
export class UserFiles {
  readonly #own = new OwnFiles()
  readonly #store: RawPath
  readonly #storeFiles: Set<string>

  constructor(storeFolder: string) {
    this.#store = rawPath(fs.realpathSync(storeFolder))
    const files = fs.readdirSync(storeFolder).map((name) => fs.statSync(join(storeFolder, name), { bigint: true }))
    this.#storeFiles = new Set(files.map(identityOf))
  }

  covers = (path: RawPath) => this.#own.covers(path) || `${path}/`.startsWith(`${this.#store}/`)

  /** A file's bytes or a link's target, with the status of just what was read. */
  read(path: RawPath, maxBytes: number) {
    const name = systemPath(path)
    const found = fs.lstatSync(name, { bigint: true })
    if (found.isSymbolicLink()) return { kind: 'link', mode: 0o777, bytes: fs.readlinkSync(name, 'buffer') } as const
    if (!found.isFile()) return 'special'
    if (this.#isOwn(found)) return 'own_file'
    const file = fs.openSync(name, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW)
    const opened = fs.fstatSync(file, { bigint: true })
    if (this.#isOwn(opened)) {
      neverClosed.push(file)
      return 'own_file'
    }
    try {
      if (!opened.isFile()) return 'special'
      if (opened.size > maxBytes) return 'too_large'
      const bytes = Buffer.allocUnsafe(Number(opened.size))
      let length = 0
      for (let got = 1; got > 0 && length < bytes.length; length += got) {
        got = fs.readSync(file, bytes, length, bytes.length - length, length)
      }
      return { kind: 'file', mode: Number(opened.mode) & 0o7777, bytes: bytes.subarray(0, length) } as const
    } finally {
      fs.closeSync(file)
    }
  }

  #isOwn = (stats: fs.BigIntStats) => this.#own.is(stats) || this.#storeFiles.has(identityOf(stats))
}
