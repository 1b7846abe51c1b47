// Lists and searches the names in a session's folder. Git applies the ignore rules, outside a repository too.
import fuzzysort from 'fuzzysort'
import { LRUCache } from 'lru-cache'
import { lstat, readdir, stat } from 'node:fs/promises'
import { join, relative } from 'node:path'
import { setImmediate as breathe } from 'node:timers/promises'
import type { FileEntry, FileList } from '../../schemas/files.ts'
import { openGit } from '../../lib/node/git.ts'
import { OwnFiles } from '../../lib/node/own-files.ts'
import { rawPath } from '../../lib/node/raw-path.ts'
import { Refusal } from '../../lib/refusal.ts'
import { locate, missing } from './folder.ts'
import { fewAtOnce, MAX_FOLDER_ENTRIES, MAX_MATCHES, MAX_SEARCHED_FILES } from './limits.ts'
import { inScratch, type Scratch } from './scratch.ts'

/** How many paths are looked at before other work gets a turn. */
const SLICE = 5000
/** How many paths of each kind of match are scored. */
const SHORTLIST = 200
const MAX_NESTED_REPOSITORIES = 100
/** A list with fewer paths is made anew for each search. A longer one is renewed in the background. */
const SMALL = 5000
const RENEW_AFTER_MS = 5000
const DEPENDENCIES = 'node_modules'

interface Index {
  /** Shortest first. */
  paths: string[]
  folded: string[]
  truncated: boolean
  madeAt: number
  renewing?: boolean
}

const fold = (text: string) =>
  (/[^ -~]/.test(text) ? text.normalize('NFD').replace(/[\u0300-\u036f]/g, '') : text).toLowerCase()

function hasInOrder(text: string, letters: string, from = 0) {
  for (let at = 0; at < letters.length; at++) {
    from = text.indexOf(letters[at]!, from) + 1
    if (from === 0) return false
  }
  return true
}

/** Scoring every path would take too long, so this keeps the shortest of each kind of match. */
async function shortlist({ paths, folded }: Index, words: string[]) {
  const kinds: string[][] = [[], [], [], []]
  const last = words.at(-1)!
  for (let at = 0; at < paths.length && kinds[0]!.length < SHORTLIST; at++) {
    if (at % SLICE === 0) await breathe()
    const path = folded[at]!
    if (!words.every((word) => hasInOrder(path, word))) continue
    const name = path.lastIndexOf('/') + 1
    const whole = words.every((word) => path.includes(word))
    const kind = kinds[(whole ? 0 : 2) + (hasInOrder(path, last, name) ? 0 : 1)]!
    if (kind.length < SHORTLIST) kind.push(paths[at]!)
  }
  return kinds.flat()
}

async function* namesOf(output: Buffer) {
  for (let start = 0; start < output.length;) {
    const end = output.indexOf(0, Math.min(start + SLICE * 40, output.length - 1))
    yield output.toString('utf8', start, end).split('\0')
    start = end + 1
    await breathe()
  }
}

/** For a machine without git, or a folder that is too much for it. The nearest files come first. */
async function* walk(root: string) {
  const folders = ['']
  for (const folder of folders) {
    const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(() => [])
    const files = []
    for (const entry of entries) {
      if (!entry.isDirectory()) files.push(folder + entry.name)
      else if (entry.name !== '.git' && entry.name !== DEPENDENCIES) folders.push(`${folder}${entry.name}/`)
    }
    yield files
  }
}

const isOwn = (own: OwnFiles, path: string) => own.covers(rawPath(path))
const byName = new Intl.Collator('en', { numeric: true }).compare

export class Finder {
  readonly #scratch: Scratch
  readonly #indexes = new LRUCache<string, Index>({
    max: 4,
    ttl: 5 * 60_000,
    ttlAutopurge: true,
    ignoreFetchAbort: true,
    fetchMethod: (root) => this.#index(root),
  })

  constructor(scratch: Scratch) {
    this.#scratch = scratch
  }

  async find(cwd: string, query: string): Promise<FileList> {
    const { root } = await locate(cwd, '.')
    const index = await this.#current(root)
    const words = fold(query).replace(/^\.\//, '').split(/\s+/).filter(Boolean)
    let best = index.paths.slice(0, 2 * MAX_MATCHES)
    if (words.length > 0) {
      const targets = (await shortlist(index, words)).map((path) => fuzzysort.prepare(path))
      best = fuzzysort.go(words.join(' '), targets, { limit: 2 * MAX_MATCHES, threshold: 0 }).map((hit) => hit.target)
      fuzzysort.cleanup()
    }
    // Git also lists files that have been deleted.
    const found = await Promise.all(best.map((path) => lstat(join(root, path)).catch(() => undefined)))
    const own = new OwnFiles()
    const files = best.filter((path, at) => found[at] && !isOwn(own, join(root, path)))
    return { files: files.slice(0, MAX_MATCHES).map((path) => ({ path })), truncated: index.truncated || undefined }
  }

  async list(cwd: string, folder: string, withIgnored = false): Promise<FileList> {
    const { root, real } = await locate(cwd, folder)
    const entries = await readdir(real, { withFileTypes: true }).catch(() => missing(folder))
    const said = await this.#lsFiles(root, real, ['--ignored', '--directory']).catch(() => '')
    const ignored = new Set(String(said).replaceAll('/\0', '\0').split('\0'))
    const own = new OwnFiles()
    const shown = entries
      .filter(({ name }) => name !== '.git' && (withIgnored || !ignored.has(name)) && !isOwn(own, join(real, name)))
      .map((entry) => ({ name: entry.name, link: entry.isSymbolicLink(), rank: entry.isDirectory() ? 0 : 1 }))
    const first = shown.slice(0, MAX_FOLDER_ENTRIES).sort((a, b) => a.rank - b.rank || byName(a.name, b.name))
    const files = await fewAtOnce.map(first, async ({ name, link }): Promise<FileEntry> => {
      // A link that leads out of the folder is only named.
      const path = join(real, name)
      const found = await (link ? locate(root, path).then((to) => stat(to.real)) : stat(path)).catch(() => undefined)
      return {
        path: relative(root, path),
        folder: found?.isDirectory() || undefined,
        bytes: found?.isFile() ? found.size : undefined,
        ignored: ignored.has(name) || undefined,
      }
    })
    return { files, truncated: shown.length > first.length || undefined }
  }

  async #current(root: string) {
    const known = this.#indexes.get(root)
    if (!known || known.paths.length < SMALL) return this.#indexes.forceFetch(root, { forceRefresh: true })
    if (!known.renewing && Date.now() - known.madeAt > RENEW_AFTER_MS) {
      known.renewing = true
      this.#index(root).then(
        (index) => this.#indexes.set(root, index),
        () => this.#indexes.delete(root),
      )
    }
    return known
  }

  async #index(root: string): Promise<Index> {
    const byLength: [paths: string[], folded: string[]][] = []
    let count = 0
    for await (const paths of this.#paths(root, '', { left: MAX_NESTED_REPOSITORIES })) {
      for (const path of paths) {
        const group = (byLength[path.length] ??= [[], []])
        group[0].push(path)
        group[1].push(fold(path))
      }
      if ((count += paths.length) > MAX_SEARCHED_FILES) break
    }
    const side = (which: 0 | 1) => ([] as string[]).concat(...Object.values(byLength).map((group) => group[which]))
    return { paths: side(0), folded: side(1), truncated: count > MAX_SEARCHED_FILES, madeAt: Date.now() }
  }

  /** Git stops at a submodule or another repository, so each is asked by itself. */
  async *#paths(root: string, prefix: string, nested: { left: number }): AsyncGenerator<string[]> {
    const folder = join(root, prefix)
    const output = await this.#lsFiles(folder, folder, ['--stage']).catch(() => undefined)
    if (!output) {
      for await (const names of walk(folder)) yield names.map((name) => prefix + name)
      return
    }
    const repositories: string[] = []
    let previous = ''
    for await (const rows of namesOf(output)) {
      const paths = []
      for (const row of rows) {
        const name = row.replace(/^\d{6} \w{40,} \d\t/, '')
        // A file with a conflict has a row for each side.
        if (name === previous || name === './') continue
        previous = name
        if (name.endsWith('/')) repositories.push(name)
        else if (row !== name && row.startsWith('160000')) repositories.push(`${name}/`)
        else paths.push(prefix + name)
      }
      yield paths
    }
    for (const name of repositories) {
      const isFolder = (await lstat(join(folder, name.slice(0, -1))).catch(() => undefined))?.isDirectory()
      if (isFolder && nested.left-- > 0) yield* this.#paths(root, prefix + name, nested)
    }
  }

  /** A `root` that is outside git, or that its repository ignores, borrows an empty repository. */
  async #lsFiles(root: string, cwd: string, flags: string[]) {
    const args = ['ls-files', '-z', '--others', '--exclude-standard', `--exclude=${DEPENDENCIES}/`, ...flags]
    const options = { cwd, maxBytes: 64 * 1024 * 1024, timeoutMs: 10_000 }
    try {
      const git = await openGit(root, this.#scratch.env)
      const output = await git(args, options)
      if (cwd !== root || (output.length > 0 && !output.equals(Buffer.from('./\0')))) return output
    } catch (error) {
      if (!(error instanceof Refusal) || !['not_a_repository', 'git_failed'].includes(error.code)) throw error
    }
    return inScratch(this.#scratch, (empty, git) =>
      git([`--git-dir=${join(empty, '.git')}`, `--work-tree=${root}`, ...args], options),
    )
  }
}
