// Captures one folder, again and again, in two passes. The first only looks at each path's status and counts, so a
// folder past the limits is refused before anything is copied. The second stores what changed.
//
// A node remembers a path's status and its stored version. A change drops the version of the node and of every folder
// above it. Git is asked what is ignored only when a new folder or large file appears, or a `.gitignore` changes. A stale
// answer loses nothing: what is left out is recorded as left out, never as absent.
import type { Stats } from 'node:fs'
import { rawPath, type RawPath } from '../../../lib/node/raw-path.ts'
import { Refusal } from '../../../lib/refusal.ts'
import { codeOf, isDirect, isGone, lstat, modeOf, namesIn, systemPath, UserFiles } from './disk.ts'
import { Repository } from './repository.ts'
import type { Capture, Store } from './store.ts'
import { folderOf, writeTree, type Held } from './trees.ts'
import type { LeftOut, Limits, Reason, Version } from './types.ts'

/** Left out unless git tracks something in them. */
const DEPENDENCIES = new Set(['node_modules', '.venv', '__pycache__', '.tox', '.gradle', '.terraform', '.pnpm-store'])
const UNREADABLE = ['EACCES', 'EPERM', 'ENAMETOOLONG']
/** Storing this many bytes takes about as long as storing one small file. */
const BYTES_PER_FILE = 8000

/** Times are coarse: a file written this lately could change again and keep its times. Some disks have whole seconds. */
const tickMs = (time: number) => (time % 1000 === 0 ? 3000 : 100)

class Node {
  readonly name: RawPath
  readonly path: RawPath
  readonly file: string | Buffer
  /** Left out whatever its status. */
  excluded?: Reason
  isFolder = false
  mode = 0
  size = 0
  ino = 0
  mtime = 0
  /** NaN while the status cannot be trusted. */
  ctime = NaN
  version?: Version
  ignored?: boolean
  children?: Node[]
  repository?: Repository

  constructor(name: RawPath, path: RawPath) {
    this.name = name
    this.path = path
    this.file = systemPath(path)
  }

  /** Takes a new status, and says whether the path may have changed. */
  update(stats: Stats, startedAt: number) {
    const { ctimeMs, mtimeMs, size, ino } = stats
    if (ctimeMs === this.ctime && mtimeMs === this.mtime && size === this.size && ino === this.ino) return false
    if (this.isFolder !== stats.isDirectory()) this.children = this.ignored = this.repository = undefined
    this.isFolder = stats.isDirectory()
    this.mode = modeOf(stats)
    this.size = size
    this.ino = ino
    this.mtime = mtimeMs
    this.ctime = ctimeMs + tickMs(ctimeMs) < startedAt ? ctimeMs : NaN
    this.version = undefined
    return true
  }

  leaveOut(reason: Reason) {
    const known = !this.isFolder && (reason === 'too_large' || reason === 'ignored')
    this.version = { kind: 'left_out', reason, size: known ? this.size : 0, ...(known && { modifiedAt: this.mtime }) }
    this.children = undefined
  }
}

/** What a folder hands down to its contents. */
interface Scope {
  /** Undefined outside git. */
  repository?: Repository
  /** The ignore rules may have changed. */
  recheck: boolean
  /** In an ignored folder that is small enough to keep whole. */
  ignored?: boolean
}

class Scan {
  readonly leftOut: Node[] = []
  readonly startedAt = Date.now()
  readonly total = { files: 0, bytes: 0 }
  readonly #outsideGit = { files: 0, bytes: 0 }
  readonly #store: Store
  readonly #limits: Limits
  readonly #env: NodeJS.ProcessEnv
  readonly files: UserFiles
  partial = false
  #share: number

  constructor(store: Store, limits: Limits, env: NodeJS.ProcessEnv, share: number) {
    this.#share = share
    this.#store = store
    this.#limits = limits
    this.#env = env
    this.files = new UserFiles(store.folder)
  }

  /** The first pass, over a folder whose own status is up to date. */
  async walk(folder: Node, changed: boolean, outer: Scope, isRoot = false) {
    const scope = { ...outer }
    if (changed || !folder.children) this.#list(folder, scope, isRoot)
    if (folder.repository) Object.assign(scope, { repository: folder.repository, ignored: false })
    for (const node of folder.children ?? []) {
      const was = node.version
      try {
        const stats = node.excluded ? undefined : lstat(node.file)
        if (!stats) {
          if (!node.excluded) this.#forget(folder, node)
          else if (!was) node.leaveOut(node.excluded)
        } else {
          const differs = node.update(stats, this.startedAt)
          if (differs && node.name === '.gitignore') scope.recheck = true
          if (node.isFolder) await this.#visitFolder(node, differs, scope)
          else if (!stats.isFile() && !stats.isSymbolicLink()) node.leaveOut('special')
          else if (node.size > this.#limits.ignoredBytes) await this.#visitLargeFile(node, scope)
        }
      } catch (error) {
        this.#failed(folder, node, error)
      }
      if (!was || node.version !== was) folder.version = undefined
      if (node.version?.kind === 'left_out') this.leftOut.push(node)
      this.#count(node, scope)
    }
  }

  /** The second pass. It stops once it has read its share of files, and the tree then holds only a part. */
  save(folder: Node): Held {
    if (this.#isStored(folder.version)) return folder.version
    const entries: [RawPath, Version][] = []
    let direct: boolean | undefined
    for (const node of folder.children ?? []) {
      let version = node.version
      if (version?.kind !== 'left_out' && !this.#isStored(version)) {
        if (this.#share <= 0) this.partial = true
        if (this.partial) break
        if (node.isFolder) version = this.save(node)
        else {
          // The folder could have become a link since the first pass.
          if ((direct ??= isDirect(node.path))) this.#saveFile(folder, node)
          else this.#forget(folder, node)
          version = node.version
        }
      }
      if (version) entries.push([node.name, version])
    }
    const saved = folderOf(writeTree(this.#store, entries), folder.mode)
    folder.version = this.partial ? undefined : saved
    return saved
  }

  /** A remembered version may since have been freed from the store. */
  #isStored(version?: Version): version is Held {
    return version !== undefined && version.kind !== 'left_out' && this.#store.has(version.hash)
  }

  #saveFile(folder: Node, node: Node) {
    this.#share -= 1 + node.size / BYTES_PER_FILE
    try {
      const read = this.files.read(node.path, this.#limits.fileBytes)
      if (typeof read === 'string') node.leaveOut(read)
      else
        node.version = { kind: read.kind, mode: read.mode, size: read.bytes.length, hash: this.#store.put(read.bytes) }
    } catch (error) {
      this.#failed(folder, node, error)
    }
    if (node.version?.kind === 'left_out') this.leftOut.push(node)
  }

  #list(folder: Node, scope: Scope, isRoot: boolean) {
    const known = new Map(folder.children?.map((node) => [node.name, node]))
    const names = namesIn(folder.path)
    if (known.has('.gitignore') && !names.includes('.gitignore')) scope.recheck = true
    if (!isRoot && names.includes('.git') !== Boolean(folder.repository)) {
      folder.repository = folder.repository ? undefined : new Repository(folder.path, this.#env)
      scope.recheck = true
    }
    folder.version = undefined
    folder.children = []
    for (const name of names) {
      if (isRoot && name === '.git') continue
      const node = known.get(name) ?? new Node(name, `${folder.path}/${name}`)
      if (name === '.git') node.excluded = 'repository'
      else if (!known.has(name) && this.files.covers(node.path)) node.excluded = 'own_file'
      // It goes first, since a change to it bears on the others.
      if (name === '.gitignore') folder.children.unshift(node)
      else folder.children.push(node)
    }
  }

  async #visitFolder(node: Node, changed: boolean, scope: Scope) {
    const wasLeftOut = node.version?.kind === 'left_out'
    if (wasLeftOut && !scope.recheck) return
    if (DEPENDENCIES.has(node.name) && (scope.recheck || !node.children)) {
      if (!(await scope.repository?.tracks(node.path))) return node.leaveOut('dependencies')
    }
    // Git also lists a folder whose files all happen to be ignored, so a changed one is asked about again.
    if (node.ignored === undefined || scope.recheck || (node.ignored && changed)) await this.#askIgnored(node, scope)
    if (node.ignored && !lstat(systemPath(`${node.path}/.git`)) && !this.#isSmall(node.path)) {
      return node.leaveOut('ignored')
    }
    await this.walk(node, changed, node.ignored ? { ...scope, ignored: true } : scope)
  }

  async #visitLargeFile(node: Node, scope: Scope) {
    if (node.size > this.#limits.fileBytes) return node.version ? undefined : node.leaveOut('too_large')
    if (node.version && !scope.recheck) return
    if (node.ignored === undefined || scope.recheck) await this.#askIgnored(node, scope)
    if (node.ignored) node.leaveOut('ignored')
    else if (node.version?.kind === 'left_out') node.version = undefined
  }

  async #askIgnored(node: Node, { repository, ignored }: Scope) {
    node.ignored = !ignored && Boolean((await repository?.ignored(this.total))?.has(node.path))
  }

  #isSmall(root: RawPath) {
    const folders = [root]
    let [files, bytes] = [0, 0]
    for (const folder of folders) {
      const names = namesIn(folder)
      if ((files += names.length) > this.#limits.ignoredFiles) return false
      for (const name of names) {
        const stats = lstat(systemPath(`${folder}/${name}`))
        if (stats?.isDirectory()) folders.push(`${folder}/${name}`)
        else if ((bytes += stats?.size ?? 0) > this.#limits.ignoredBytes) return false
      }
    }
    return true
  }

  #count(node: Node, { repository }: Scope) {
    const bytes = node.isFolder || node.version?.kind === 'left_out' ? 0 : node.size
    const limits = this.#limits
    add(this.total, bytes, limits.files, limits.bytes, 'that git does not ignore')
    if (!repository) add(this.#outsideGit, bytes, limits.filesOutsideGit, limits.bytesOutsideGit, 'outside git')
  }

  /** A path that is gone is absent only if a second look agrees: the error could be about something in it. */
  #failed(folder: Node, node: Node, error: unknown) {
    if (UNREADABLE.includes(codeOf(error))) node.leaveOut('unreadable')
    else if (!isGone(error)) throw error
    else if (isDirect(node.path) && lstat(node.file)) node.leaveOut('unreadable')
    else this.#forget(folder, node)
    node.ctime = NaN
  }

  #forget(folder: Node, node: Node) {
    folder.children = folder.children?.filter((other) => other !== node)
    folder.ctime = NaN
    node.version = undefined
  }
}

export const noCheckpoints = (why: string) => new Refusal(409, 'no_checkpoints', `No checkpoints here: ${why}.`)

function add(sum: { files: number; bytes: number }, bytes: number, maxFiles: number, maxBytes: number, which: string) {
  if (++sum.files > maxFiles) throw noCheckpoints(`the folder has over ${maxFiles.toLocaleString('en')} files ${which}`)
  if ((sum.bytes += bytes) > maxBytes)
    throw noCheckpoints(`the folder has over ${maxBytes / 2 ** 20} MB of files ${which}`)
}

/** After a failure its memory is not to be trusted: make a new one. */
export class Scanner {
  /** How many paths it remembers. */
  size = 0
  readonly #folder: string
  readonly #root: Node
  readonly #env: NodeJS.ProcessEnv
  readonly #repository: Repository
  #inGit?: boolean
  #head?: string

  /** `folder` has its links resolved. */
  constructor(folder: string, env: NodeJS.ProcessEnv) {
    this.#folder = folder
    this.#root = new Node('', rawPath(folder))
    this.#env = env
    this.#repository = new Repository(this.#root.path, env)
  }

  /** Reads about `share` small files at most. If that was not enough, the result is `partial`. */
  async capture(
    store: Store,
    limits: Limits,
    share: number,
  ): Promise<Capture & { leftOut: LeftOut[]; partial: boolean }> {
    const root = this.#root
    const scan = new Scan(store, limits, this.#env, share)
    if (scan.files.covers(root.path)) throw noCheckpoints("this is one of Holdfast's own folders")
    const stats = lstat(root.file)
    if (!stats?.isDirectory()) throw new Refusal(409, 'folder_not_found', `The folder ${this.#folder} is gone.`)
    const changed = root.update(stats, scan.startedAt)
    const wasInGit = this.#inGit
    // Starting git takes longer than all the rest in a small folder, so one with no repository is not asked again.
    const asked = wasInGit || changed || this.#head ? this.#repository.head() : undefined
    asked?.catch(() => {})
    // A change to the folder itself could be `git init`.
    if (!wasInGit && changed) this.#inGit = (await this.#repository.ignored(scan.total)) !== undefined
    const scope = { repository: this.#inGit ? this.#repository : undefined, recheck: wasInGit !== this.#inGit }
    await scan.walk(root, changed, scope, true)
    const tree = scan.save(root).hash
    this.size = scan.total.files
    const leftOut = scan.leftOut.flatMap(({ path, version }) =>
      version?.kind === 'left_out' ? { path: path.slice(root.path.length + 1), reason: version.reason } : [],
    )
    this.#head = await asked
    return { folder: this.#folder, head: this.#head, tree, leftOut, partial: scan.partial }
  }
}
