// The one way for the server to open a path that a user or an agent chose.
//
// Closing any descriptor of a file drops every POSIX lock that the process holds on it. SQLite then takes a second
// process for the only one, which deletes the WAL. So the server must never open its databases by another way, and
// the data folder's other files hold tokens and conversations. Files are told by device and inode, which sees through
// symbolic links, hard links and bind mounts.
import { constants, fstatSync, readdirSync, statSync, type BigIntStats } from 'node:fs'
import { open, realpath, stat, type FileHandle } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { Refusal } from '../refusal.ts'
import type { RawPath } from './raw-path.ts'

/** What Holdfast keeps in a data folder. `worktrees`, and anything else there, is the user's. */
const OWN_FOLDER =
  /^(search|client|keepers|blobs|lent|review|checkpoints|terminals|agent-files|restore|(before-restore|before-repair|restore\.partial)-.*)$/
const OWN_FILE = /^(lock|reserve|(holdfast\.db|settings\.json|server\.json|server\.log|revoked-devices).*)$/
const isOwnName = (name: string) => OWN_FOLDER.test(name) || OWN_FILE.test(name)
/** The files in these are databases or hold tokens, so a hard link to one counts too. */
const LISTED_FOLDERS = ['search', 'client']

/** Locks belong to the process, so this does too. */
const dataFolders = new Set<{ path: string }>()
const neverClosed: FileHandle[] = []

/** Keeps `openUserFile` out of this data folder, until the result is called. */
export function guardDataFolder(path: string): () => void {
  const entry = { path }
  dataFolders.add(entry)
  return () => void dataFolders.delete(entry)
}

export const identityOf = ({ dev, ino }: BigIntStats) => `${dev}:${ino}`

function identityAt(path: string | Buffer) {
  try {
    return [identityOf(statSync(path, { bigint: true }))]
  } catch {
    return []
  }
}

function namesIn(folder: string) {
  try {
    return readdirSync(folder)
  } catch {
    return []
  }
}

/** The server's own files as they are now. Make one for each job. */
export class OwnFiles {
  readonly #roots: string[]
  readonly #entries: Set<string>
  readonly #folders = new Map<RawPath, 'data' | 'own' | 'other'>()

  constructor() {
    const roots = [...dataFolders].map(({ path }) => path)
    const entries = roots.flatMap((root) => [
      ...namesIn(root).flatMap((name) => (isOwnName(name) ? join(root, name) : [])),
      ...LISTED_FOLDERS.flatMap((folder) => namesIn(join(root, folder)).map((name) => join(root, folder, name))),
    ])
    this.#roots = roots.flatMap(identityAt)
    this.#entries = new Set(entries.flatMap(identityAt))
  }

  is = (file: BigIntStats) => this.#entries.has(identityOf(file))

  /** Whether this is where one of them lies, or would. The path must have no symbolic link among its folders. */
  covers(path: RawPath): boolean {
    if (dirname(path) === path) return false
    const folder = this.#kindOf(dirname(path))
    return folder === 'own' || (folder === 'data' && isOwnName(basename(path)))
  }

  #kindOf(folder: RawPath) {
    let kind = this.#folders.get(folder)
    if (kind) return kind
    const [identity = ''] = identityAt(Buffer.from(folder, 'latin1'))
    if (this.#roots.includes(identity)) kind = 'data'
    else kind = this.#entries.has(identity) || this.covers(folder) ? 'own' : 'other'
    this.#folders.set(folder, kind)
    return kind
  }
}

const refusal = () =>
  new Refusal(403, 'own_file', "This is one of Holdfast's own files, which it does not show or copy.")

interface OpenOptions {
  /** False refuses a path that is itself a symbolic link. */
  followLink?: boolean
  /** To share among the files of one job. */
  own?: OwnFiles
}

/** Opens a file to read, and waits on no pipe. Rejects as `open` does, or with `own_file`. */
export async function openUserFile(path: string | Buffer, options: OpenOptions = {}): Promise<FileHandle> {
  const { followLink = true, own = new OwnFiles() } = options
  const [real, found] = await Promise.all([realpath(path, 'latin1'), stat(path, { bigint: true })])
  if (own.is(found) || own.covers(real)) throw refusal()
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK | (followLink ? 0 : constants.O_NOFOLLOW))
  if (!own.is(fstatSync(file.fd, { bigint: true }))) return file
  // It was swapped since the check. Only closing it would do harm.
  neverClosed.push(file)
  throw refusal()
}

/** A whole file as UTF-8, by way of `openUserFile`. */
export async function readUserFile(path: string): Promise<string> {
  const file = await openUserFile(path)
  return file.readFile('utf8').finally(() => file.close())
}
