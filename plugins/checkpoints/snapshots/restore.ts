// Turns a folder from one tree into another, in two phases. Staging writes each new file or folder beside its place,
// under a temporary name: all that needs room, and nothing that cannot be taken back. Applying only renames and removes,
// and only what is still as the first tree holds it. Both ways of ending can be run again after a crash.
import fs from 'node:fs'
import { dirname } from 'node:path'
import { rawPath, type RawPath } from '../../../lib/node/raw-path.ts'
import { isDirect, lstat, modeOf, namesIn, systemPath, UserFiles } from './disk.ts'
import { hashOf, type Store, type StoredSnapshot } from './store.ts'
import { changes, differing, folderOf, readTree } from './trees.ts'
import type { Version } from './types.ts'

interface Step {
  path: RawPath
  from?: Version
  to?: Version
  /** Where `to` is staged. A folder that only changes its mode has none. */
  staged?: RawPath
}

/** Makes a folder's list of names survive a power cut, where the system can. */
export function syncFolder(path: string | Buffer) {
  attempt(() => {
    const folder = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_DIRECTORY)
    attempt(() => fs.fsyncSync(folder))
    fs.closeSync(folder)
  })
}

/** For a step whose result is checked afterwards. */
function attempt<Result>(work: () => Result) {
  try {
    return work()
  } catch {
    return undefined
  }
}

/** Removes what was staged, which may have read-only folders. */
function discard(path: RawPath) {
  const name = systemPath(path)
  const found = lstat(name)
  if (!found?.isDirectory()) return found && fs.unlinkSync(name)
  fs.chmodSync(name, 0o700)
  for (const child of namesIn(path)) discard(`${path}/${child}`)
  fs.rmdirSync(name)
}

export class Restore {
  readonly #store: Store
  readonly #files: UserFiles
  readonly #root: RawPath
  readonly #trees: [Version, Version]
  readonly #steps: Step[] = []

  constructor(store: Store, before: StoredSnapshot, after: StoredSnapshot) {
    this.#store = store
    this.#files = new UserFiles(store.folder)
    this.#root = rawPath(before.folder)
    this.#trees = [folderOf(before.tree), folderOf(after.tree)]
    this.#addSteps(this.#root, after.id, ...this.#trees)
    // Removals go first: on a disk that ignores case, a name that goes can be one that comes.
    this.#steps.sort((a, b) => Number(Boolean(a.to)) - Number(Boolean(b.to)))
  }

  stage() {
    for (const { path, to, staged } of this.#steps) {
      if (!isDirect(path)) throw new Error('A folder was moved or replaced meanwhile')
      fs.accessSync(systemPath(dirname(path)), fs.constants.W_OK)
      if (to && staged) this.#write(staged, to, lstat(systemPath(path)) ?? fs.lstatSync(systemPath(dirname(path))))
    }
    this.#sync()
  }

  rollBack() {
    for (const { staged } of this.#steps) attempt(() => staged && isDirect(staged) && discard(staged))
  }

  apply() {
    for (const step of this.#steps) attempt(() => isDirect(step.path) && this.#applyStep(step))
    this.rollBack()
    this.#sync()
  }

  /** The changed paths that are not as the second tree has them. */
  unrestored(): RawPath[] {
    return [...changes(this.#store, ...this.#trees)].flatMap(({ path, after }) =>
      attempt(() => this.#holds(`${this.#root}/${path}`, after)) ? [] : path,
    )
  }

  #addSteps(folder: RawPath, id: string, before: Version, after: Version) {
    for (const [name, from, to] of differing(this.#store, before, after)) {
      const path = `${folder}/${name}`
      if (from?.kind === 'folder' && to?.kind === 'folder') {
        this.#addSteps(path, id, from, to)
        if (from.mode !== to.mode) this.#steps.push({ path, from, to })
      } else this.#steps.push({ path, from, to, staged: to && `${folder}/.holdfast-${id}-${this.#steps.length}` })
    }
  }

  #write(path: RawPath, version: Version, owner: fs.Stats) {
    if (version.kind === 'left_out') return
    const name = systemPath(path)
    // A server that runs as root must not take the user's files from them.
    const keepOwner = () => process.getuid?.() === 0 && attempt(() => fs.lchownSync(name, owner.uid, owner.gid))
    if (version.kind === 'link') {
      fs.symlinkSync(this.#store.read(version.hash), name)
      keepOwner()
    } else if (version.kind === 'folder') {
      fs.mkdirSync(name, 0o700)
      for (const [child, each] of readTree(this.#store, version)) this.#write(`${path}/${child}`, each, owner)
      syncFolder(name)
      keepOwner()
      fs.chmodSync(name, version.mode)
    } else {
      const file = fs.openSync(name, 'wx', 0o600)
      try {
        fs.writeFileSync(file, this.#store.read(version.hash))
        keepOwner()
        fs.fchmodSync(file, version.mode)
        fs.fsyncSync(file)
      } finally {
        fs.closeSync(file)
      }
    }
  }

  #applyStep({ path, from, to, staged }: Step) {
    const name = systemPath(path)
    if (!to) return this.#remove(path, from)
    if (!staged) return to.kind === 'folder' && this.#holds(path, from) ? fs.chmodSync(name, to.mode) : undefined
    // With nothing staged, this step was done before a crash.
    if (!lstat(systemPath(staged))) return
    const swapsKind = from?.kind === 'folder' || to.kind === 'folder'
    if (swapsKind) this.#remove(path, from)
    if (!lstat(name) || (!swapsKind && this.#holds(path, from))) fs.renameSync(systemPath(staged), name)
  }

  /** A folder goes only once it is empty. */
  #remove(path: RawPath, version?: Version) {
    if (!version || !this.#holds(path, version)) return
    if (version.kind !== 'folder') return fs.unlinkSync(systemPath(path))
    for (const [name, child] of readTree(this.#store, version)) attempt(() => this.#remove(`${path}/${name}`, child))
    fs.rmdirSync(systemPath(path))
  }

  /** Whether this is what is at a path now, going by its bytes and not its times. */
  #holds(path: RawPath, version?: Version) {
    const found = isDirect(path) ? lstat(systemPath(path)) : undefined
    if (!found || !version) return !found && !version
    if (version.kind === 'left_out' || modeOf(found) !== version.mode) return false
    if (version.kind === 'folder') return found.isDirectory()
    const read = this.#files.read(path, version.size)
    return typeof read !== 'string' && read.kind === version.kind && hashOf(read.bytes) === version.hash
  }

  #sync() {
    for (const folder of new Set(this.#steps.map(({ path }) => dirname(path)))) syncFolder(systemPath(folder))
  }
}
