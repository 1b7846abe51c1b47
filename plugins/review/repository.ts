import { realpath } from 'node:fs/promises'
import { resolve } from 'node:path'
import { openGit, type Git } from '../../lib/node/git.ts'
import { OwnFiles } from '../../lib/node/own-files.ts'
import type { RawPath } from '../../lib/node/raw-path.ts'
import { Refusal } from '../../lib/refusal.ts'
import { MAX_TOTAL_BYTES, MAX_UNCOMMITTED_FILES } from './limits.ts'
import type { Version } from './versions.ts'

/** A path that differs from the newest commit. */
export interface Uncommitted {
  committed?: Version
  /** Git's view of a tracked file's mode, which allows for file systems that have none. */
  mode?: string
}

/** Narrows git's search to these paths, unless one could lead outside or was not UTF-8. The caller still picks. */
const narrowedTo = (paths?: string[]) =>
  paths?.every((path) => !/^$|^[/\\]|\.\.|[:\0\ufffd]/.test(path)) ? ['--', ...paths] : ['--', '.']

/** What git knows of one folder, by commands that only read. Paths are from that folder. */
export class Repository {
  readonly root: RawPath
  readonly own = new OwnFiles()
  readonly #git: Git
  readonly #prefix: RawPath

  constructor(git: Git, root: RawPath, prefix: RawPath) {
    this.#git = git
    this.root = root
    this.#prefix = prefix
  }

  static async open(cwd: string, env: NodeJS.ProcessEnv) {
    const git = await openGit(cwd, env)
    const prefix = (await git(['rev-parse', '--show-prefix'])).toString('latin1').slice(0, -1)
    return new Repository(git, await realpath(cwd, 'latin1'), prefix)
  }

  /** The data folder may lie in the repository. Its files are nobody's changes. */
  hides = (path: RawPath) => this.own.covers(resolve(this.root, path))

  async status(only?: string[]) {
    const flags = [
      '--porcelain=v2',
      '--branch',
      '--no-ahead-behind',
      '--no-renames',
      '--untracked-files=all',
      '--ignored=matching',
    ]
    const uncommitted = new Map<RawPath, Uncommitted>()
    const [ignored, nested]: [RawPath[], RawPath[]] = [[], []]
    let head: string | undefined
    for (const record of await this.#records('status', ...flags, '-z', ...narrowedTo(only))) {
      head ??= /^# branch\.oid (\w+)$/.exec(record)?.[1]
      const fields = record.split(' ')
      const pathFrom = (index: number) => fields.slice(index).join(' ').slice(this.#prefix.length)
      if (fields[0] === '1') {
        uncommitted.set(pathFrom(8), { committed: this.#blob(fields[3], fields[6]), mode: this.#blob(fields[5])?.mode })
      } else if (fields[0] === 'u') {
        // In a conflict, the second stage is our side.
        uncommitted.set(pathFrom(10), { committed: this.#blob(fields[4], fields[8]) })
      } else if (fields[0] === '!') ignored.push(pathFrom(1).replace(/\/$/, '') || '.')
      else if (fields[0] === '?' && record.endsWith('/')) nested.push(pathFrom(1).slice(0, -1))
      else if (fields[0] === '?' && !uncommitted.has(pathFrom(1))) uncommitted.set(pathFrom(1), {})
    }
    for (const path of uncommitted.keys()) if (this.hides(path)) uncommitted.delete(path)
    if (uncommitted.size <= MAX_UNCOMMITTED_FILES)
      return { head, uncommitted, nested, ignored: ignored.filter((path) => !this.hides(path)) }
    const message = `More than ${MAX_UNCOMMITTED_FILES} files are not committed. Add generated files to .gitignore.`
    throw new Refusal(413, 'too_large', message)
  }

  /** The files that differ between two commits. Undefined stands for a repository that has none yet. */
  async between(from: string | undefined, to: string | undefined, only?: string[]) {
    const changed = new Map<RawPath, { before?: Version; after?: Version }>()
    if (from === to) return changed
    if (from && !(await this.sizes([from])).has(from)) {
      throw new Refusal(409, 'start_lost', 'The commit at which this session began is no longer in the repository.')
    }
    const [empty = ''] = from && to ? [] : await this.#lines(['hash-object', '-t', 'tree', '--stdin'])
    const flags = ['-r', '-z', '--no-renames', '--relative']
    const records = await this.#records('diff-tree', ...flags, from ?? empty, to ?? empty, ...narrowedTo(only))
    for (let at = 0; at + 1 < records.length; at += 2) {
      const [oldMode, newMode, oldId, newId] = records[at]?.slice(1).split(' ') ?? []
      changed.set(records[at + 1] ?? '', { before: this.#blob(oldMode, oldId), after: this.#blob(newMode, newId) })
    }
    return changed
  }

  async commitBefore(time: number, head: string): Promise<string | undefined> {
    const before = `--before=${new Date(time).toISOString()}`
    return (await this.#lines(['rev-list', '-1', '--first-parent', before, head, '--']))[0]
  }

  async submodules(): Promise<RawPath[]> {
    const entries = await this.#git(['ls-files', '--stage', '-z'], { maxBytes: 2 * MAX_TOTAL_BYTES })
    return [...`\0${entries.toString('latin1')}`.matchAll(/\0(?:160000)[^\t]*\t([^\0]*)/g)].map(([, path = '']) => path)
  }

  /** The commit of a merge that has begun and is not committed. */
  async merging(): Promise<string | undefined> {
    return (await this.#lines(['rev-parse', '--quiet', '--verify', 'MERGE_HEAD']))[0]
  }

  /** Where this checkout's head has been, the newest first. */
  async reflog() {
    const lines = await this.#lines(['log', '--walk-reflogs', '--format=%H %gs', 'HEAD', '--'])
    return lines.map((line) => ({ id: line.slice(0, line.indexOf(' ')), subject: line.slice(line.indexOf(' ') + 1) }))
  }

  /** The parents of each commit that `tips` have and `without` lacks, children first. */
  async parents(tips: string[], without: string) {
    const lines = await this.#lines(['rev-list', '--topo-order', '--parents', ...tips, `^${without}`, '--'])
    return new Map(lines.map((line) => line.split(' ')).map(([id = '', ...parents]) => [id, parents]))
  }

  /** The newest commit that `one` shares with any of the others. */
  async mergeBase(one: string, others: string[]): Promise<string | undefined> {
    return (await this.#lines(['merge-base', one, ...others]))[0]
  }

  /** Where `head` left a branch, as it is here or on a remote, whichever is newer. */
  async forkPoint(head: string, branch: string) {
    const remotes = await this.#lines(['remote'])
    const refs = [`refs/heads/${branch}`, ...remotes.map((remote) => `refs/remotes/${remote}/${branch}`)]
    const tips = await this.#lines(['rev-list', '--no-walk', '--ignore-missing', ...refs, '--'])
    const commit = tips.length > 0 ? await this.mergeBase(head, tips) : undefined
    if (commit) return commit
    throw new Refusal(409, 'no_base', `The branch ${branch} is gone, or shares no commit with this one.`)
  }

  async worktrees() {
    const lines = await this.#lines(['worktree', 'list', '--porcelain'])
    return lines.flatMap((line) => /^worktree (.*)/.exec(line)?.[1] ?? [])
  }

  /** If this is a linked worktree: the commit that it was made from. */
  async worktreeStart() {
    const [own, shared] = await this.#lines(['rev-parse', '--path-format=absolute', '--git-dir', '--git-common-dir'])
    return own === shared ? undefined : (await this.reflog()).at(-1)?.id
  }

  /** Leaves out objects that are not on this machine. */
  async sizes(ids: string[]) {
    // `rev-list` passes over what a partial clone lacks, where `cat-file` may give up altogether.
    const list = ['rev-list', '--objects', '--no-walk', '--filter=tree:0', '--ignore-missing', '--missing=allow-any']
    const present = await this.#lines([...list, '--no-object-names', '--stdin'], ids)
    const lines = await this.#lines(['cat-file', '--batch-check=%(objectname) %(objectsize)'], present)
    return new Map(lines.map((line) => line.split(' ')).map(([id = '', size]) => [id, Number(size)]))
  }

  /** The contents of objects whose sizes are known, and within the allowance. */
  async read(sizes: Map<string, number>) {
    const input = [...sizes.keys()].map((id) => `${id}\n`).join('')
    const output = await this.#git(['cat-file', '--batch'], { input, maxBytes: 2 * MAX_TOTAL_BYTES })
    const contents = new Map<string, Buffer>()
    let end = -1
    for (const [id, size] of sizes) {
      const start = output.indexOf('\n', end + 1) + 1
      contents.set(id, output.subarray(start, (end = start + size)))
    }
    return contents
  }

  /** Undefined for "no file" and for a submodule. */
  #blob(mode = '', id = ''): Version | undefined {
    return /^1[02]/.test(mode) ? { mode, blob: { id, repository: this } } : undefined
  }

  async #records(...args: string[]) {
    return (await this.#git(args)).toString('latin1').split('\0')
  }

  /** These commands exit with 1 when they find nothing. */
  async #lines(args: string[], input: string[] = []) {
    const output = await this.#git(args, { allow: [1], input: input.map((line) => `${line}\n`).join('') })
    return output.toString().split('\n').filter(Boolean)
  }
}
