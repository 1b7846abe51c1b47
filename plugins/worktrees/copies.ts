// The files that git does not bring: those of `.worktreeinclude`, and saved permission rules.
import { createWriteStream, existsSync } from 'node:fs'
import { lstat, mkdir, realpath, rm, symlink } from 'node:fs/promises'
import { dirname, join, posix, relative } from 'node:path'
import { pipeline } from 'node:stream/promises'
import type { Git } from '../../lib/node/git.ts'
import { openUserFile, OwnFiles } from '../../lib/node/own-files.ts'
import { isWithin } from '../../lib/node/paths.ts'
import { gitList } from './record.ts'

const RULES = '.claude/settings.local.json'

/** The ignored files of the checkout at `top` that its `.worktreeinclude` matches. */
export async function includedFiles(git: Git, top: string) {
  if (!existsSync(join(top, '.worktreeinclude'))) return []
  const [matching, unignored] = await Promise.all([
    gitList(git, 'ls-files', '--others', '--ignored', '--exclude-from=.worktreeinclude'),
    gitList(git, 'ls-files', '--others', '--exclude-standard').then((paths) => new Set(paths)),
  ])
  // A path that ends in a slash is another repository.
  return matching.filter((path) => !unignored.has(path) && !path.endsWith('/'))
}

/** Follows no link that the branch has put on the way, since that could lead out of the worktree. */
async function makeParents(root: string, path: string) {
  let folder = root
  for (const name of path.split('/').slice(0, -1)) {
    folder = join(folder, name)
    const found = await lstat(folder).catch(() => mkdir(folder))
    if (found && !found.isDirectory()) throw new Error(`${folder} is no folder`)
  }
}

async function copy(top: string, root: string, path: string, own: OwnFiles, signal: AbortSignal) {
  const [from, to] = [join(top, path), join(root, path)]
  const found = await lstat(from)
  await makeParents(root, path)
  if (found.isSymbolicLink()) {
    const target = await realpath(from)
    const copied = join(root, relative(top, target))
    return symlink(isWithin(top, target) && existsSync(copied) ? relative(dirname(to), copied) : target, to)
  }
  if (!found.isFile()) throw new Error(`${from} is no file`)
  const file = await openUserFile(from, { followLink: false, own })
  await pipeline(file.createReadStream(), createWriteStream(to, { flags: 'wx', mode: found.mode }), { signal })
}

interface CopyJob {
  top: string
  /** The session's folder from the top. */
  prefix: string
  root: string
  included: string[]
  signal: AbortSignal
}

/** Copies into the worktree at `root`, in which `git` runs. It replaces no file that the branch has. */
export async function copyFiles(git: Git, { top, prefix, root, included, signal }: CopyJob) {
  const rules = [RULES, posix.join(prefix, RULES)].filter((path) => existsSync(join(top, path)))
  const wanted = [...new Set([...included, ...rules])]
  if (wanted.length === 0) return { copied: [], skipped: [] }
  const own = new OwnFiles()
  const copied = new Set<string>()
  const skipped: string[] = []
  for (const path of wanted) {
    signal.throwIfAborted()
    if (await lstat(join(root, path)).catch(() => false)) continue
    await copy(top, root, path, own, signal).then(
      () => copied.add(path),
      () => skipped.push(path),
    )
  }
  // Where this branch does not ignore a secret, an agent's `git add -A` would commit it.
  for (const path of await gitList(git, 'ls-files', '--others', '--exclude-standard')) {
    if (rules.includes(path) || !copied.delete(path)) continue
    await rm(join(root, path))
    skipped.push(path)
  }
  return { copied: [...copied], skipped }
}
