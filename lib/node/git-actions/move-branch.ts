// Fast-forwards a branch, with the files of its checkout if it has one: all of them, or none.
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { GitRefusal, unfinished } from './errors.ts'
import {
  changedPaths,
  changesOf,
  checkoutOf,
  commitOf,
  openRepository,
  operationOf,
  records,
  type Repository,
} from './repository.ts'
import { checkSettings } from './trust.ts'
import { readRecord, write, writePaths } from './write.ts'

/** Exists from before the first file is written until the branch has moved or the files are back. */
const moveFile = ({ common }: Repository) => join(common, 'holdfast-move.json')
/** A write that is cut short ends on a multiple of this. */
const BLOCK = 4096

/** Like git, this follows no link on the way. */
function statIn(top: string, path: string) {
  const parent = parentsOf(path).every((each) => lstatSync(join(top, each), { throwIfNoEntry: false })?.isDirectory())
  return parent ? lstatSync(join(top, path), { throwIfNoEntry: false }) : undefined
}

const parentsOf = (path: string) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index))

async function openCheckout(repository: Repository, path: string) {
  if (path === repository.top) return repository
  const checkout = await openRepository({ ...repository, path })
  await checkSettings(checkout)
  return checkout
}

/** The uncommitted and ignored files that the move would overwrite or remove. */
async function inTheWay(checkout: Repository, from: string, to: string) {
  const { top, git } = checkout
  const changed = new Set(await changedPaths(checkout, from, to))
  const folders = new Set([...changed].flatMap(parentsOf))
  const touched = (path: string) =>
    changed.has(path) || folders.has(path) || parentsOf(path).some((each) => changed.has(each))
  const uncommitted = (await changesOf(checkout)).map(({ path }) => path).filter(touched)

  const ignored = records(
    await git(['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory']),
  ).flatMap((path) => {
    if (!path.endsWith('/')) return touched(path) ? [path] : []
    const folder = path.slice(0, -1)
    if ([...parentsOf(folder), folder].some((each) => changed.has(each))) return [path]
    if (!folders.has(folder)) return []
    const taken = (each: string) => (changed.has(each) ? statIn(top, each) : statIn(top, each)?.isDirectory() === false)
    return [...changed, ...folders].filter((each) => each.startsWith(path) && taken(each))
  })
  return [...new Set([...uncommitted, ...ignored])]
}

/** During a rebase no checkout is on the branch, yet moving it would break the rebase. */
function isBeingRebased({ common }: Repository, ref: string) {
  const linked = join(common, 'worktrees')
  return [common, ...(existsSync(linked) ? readdirSync(linked).map((name) => join(linked, name)) : [])]
    .flatMap((gitDir) => ['rebase-merge', 'rebase-apply'].map((name) => join(gitDir, name, 'head-name')))
    .some((file) => existsSync(file) && readFileSync(file, 'utf8').trim() === ref)
}

/** `from` is undefined for a branch that does not exist yet. There is no stopping it: that would leave it half done. */
export async function moveBranch(repository: Repository, branch: string, from: string | undefined, to: string) {
  const ref = `refs/heads/${branch}`
  if (isBeingRebased(repository, ref)) throw unfinished('rebase', `a checkout of ${branch}`)
  const path = await checkoutOf(repository, branch)
  if (!path || !from) {
    await write(repository, ['update-ref', '-m', 'merge', ref, to, from ?? ''], { locks: [ref] })
    return
  }
  const checkout = await openCheckout(repository, path)
  const operation = operationOf(checkout)
  if (operation) throw unfinished(operation, path)
  const files = await inTheWay(checkout, from, to)
  if (files.length > 0) {
    throw new GitRefusal(
      'uncommitted_changes',
      `This would overwrite uncommitted or ignored files in ${path}. Commit or move them first.`,
      { files },
    )
  }
  writeFileSync(moveFile(repository), JSON.stringify({ branch, from, to }), { flush: true })
  try {
    // The branch's own merge options could ask for a squash or a stash.
    const flags = ['--quiet', '--ff-only', '--no-squash', '--no-autostash', '--no-overwrite-ignore']
    await write(checkout, ['merge', ...flags, to], { locks: ['index', 'HEAD', 'ORIG_HEAD', 'AUTO_MERGE', ref] })
  } finally {
    await undoUnfinishedMove(repository)
  }
}

export const hasUnfinishedMove = (repository: Repository) => existsSync(moveFile(repository))

/** Whether a file is as the move left it: gone, or the new content or the start of it. */
async function isOurs({ top, git }: Repository, path: string, to: string) {
  const stats = statIn(top, path)
  if (!stats) return true
  if (stats.isDirectory()) return false
  const found = stats.isSymbolicLink() ? readlinkSync(join(top, path), 'buffer') : readFileSync(join(top, path))
  const whole = await git(['cat-file', '--filters', `${to}:${path}`], { allow: [128], maxBytes: Infinity })
  return whole.length > 0 && found.length % BLOCK === 0
    ? found.equals(whole.subarray(0, found.length))
    : found.equals(whole)
}

/** If the branch did not move, puts back the files that git had got to. One that was edited since stays as it is. */
export async function undoUnfinishedMove(repository: Repository) {
  const { branch, from, to } = readRecord(moveFile(repository)) as Partial<Record<string, string>>
  if (
    branch &&
    from &&
    to &&
    /^[\da-f]+$/.test(from + to) &&
    (await commitOf(repository, `refs/heads/${branch}`)) === from
  ) {
    const path = await checkoutOf(repository, branch)
    await checkSettings(repository)
    if (path) await restore(await openCheckout(repository, path), from, to)
  }
  rmSync(moveFile(repository), { force: true })
}

async function restore(checkout: Repository, from: string, to: string) {
  const { top } = checkout
  const changed = await changedPaths(checkout, from, to)
  const added = new Set(await changedPaths(checkout, '--diff-filter=A', from, to))
  const staged = new Set(records(await checkout.git(['diff-index', '--cached', '--name-only', '-z', from, '--'])))
  const ours: string[] = []
  for (const path of changed) if (await isOurs(checkout, path, to)) ours.push(path)
  // Git may have refused because of someone else's lock, so the index is written only if it has to be.
  await writePaths(
    checkout,
    ['reset', '--quiet', from],
    changed.filter((path) => staged.has(path)),
  )
  for (const path of ours) if (added.has(path) && statIn(top, path)) rmSync(join(top, path))
  const isEmptied = (path: string) =>
    statIn(top, path)?.isDirectory() &&
    readdirSync(join(top, path), { recursive: true, withFileTypes: true }).every((entry) => entry.isDirectory())
  // A file that was edited may now stand where a folder has to go.
  const isFree = (path: string) => parentsOf(path).every((each) => statIn(top, each)?.isDirectory() !== false)
  const old = changed.filter((path) => !added.has(path) && (ours.includes(path) || isEmptied(path)) && isFree(path))
  // A sparse checkout is meant to lack some files.
  const sparse = new Set(
    records(await checkout.git(['ls-files', '-t', '-z'], { maxBytes: Infinity })).filter((record) =>
      record.startsWith('S '),
    ),
  )
  await writePaths(
    checkout,
    ['restore', '--worktree'],
    old.filter((path) => !sparse.has(`S ${path}`)),
  )
}
