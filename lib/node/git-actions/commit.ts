// A commit is prepared in a copy of the index, so a failure leaves what the user had staged as it was.
import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { cp, readFile, rm } from 'node:fs/promises'
import { join } from 'node:path'
import type { GitAction, GitResult } from '../../../schemas/git.ts'
import { branchChanged, gitFailure, GitRefusal, hookFailed, secretRefusal, unfinished } from './errors.ts'
import { changedPaths, changesOf, commitOf, isSecret, operationOf, type Change, type Repository } from './repository.ts'
import { tryWrite, write, writePaths } from './write.ts'

export const digest = (id: string) => createHash('sha256').update(id).digest('hex').slice(0, 16)

/** The commit that an earlier try made. Git writes the reflog just before it moves the branch. */
async function madeEarlier(repository: Repository, ref: string, head: string, mark: string) {
  const found = await repository.ask('log', '-g', '-1', '--format=%H %P', '-F', `--grep-reflog=${mark}`, ref, '--')
  const [made, parent] = found.split(' ')
  return parent === head ? undefined : made
}

async function choose(repository: Repository, changes: Change[], files: string[] | undefined, merging: boolean) {
  const secrets = files?.filter((path) => isSecret(repository, path)) ?? []
  if (secrets.length > 0) throw secretRefusal(secrets)
  const known = new Set(changes.map(({ path }) => path))
  const unknown = files?.filter((path) => !known.has(path)) ?? []
  if (unknown.length > 0)
    throw new GitRefusal('files_changed', 'Some of these files have no changes now. Choose again.', { files: unknown })
  const wanted = new Set(files ?? known)
  const chosen = changes.filter(({ path }) => wanted.has(path) && !isSecret(repository, path))
  if (chosen.length === 0 && !merging) throw new GitRefusal('nothing_to_commit', 'There is nothing to commit.')

  const unresolved: string[] = []
  for (const { path, status, staged } of changes) {
    if (status !== 'conflicted' && !(merging && staged)) continue
    const text = await readFile(join(repository.top, path), 'latin1').catch(() => '')
    if (/^<{7} /m.test(text) && /^>{7} /m.test(text)) unresolved.push(path)
    else if (status === 'conflicted' && !wanted.has(path)) unresolved.push(path)
  }
  if (unresolved.length > 0)
    throw new GitRefusal('conflict', 'Some conflicts are not resolved yet.', { files: unresolved })
  return chosen
}

/** Brings the real index up to the commit for the files that are in it, and no others. */
async function updateIndex(repository: Repository, made: string) {
  const conflicted = (await changesOf(repository))
    .filter(({ status }) => status === 'conflicted')
    .map(({ path }) => path)
  const parent = await commitOf(repository, `${made}^`)
  const paths = await changedPaths(repository, ...(parent ? [parent] : []), made)
  await writePaths(repository, ['reset', '--quiet', made], [...paths, ...conflicted])
}

export async function commit(
  repository: Repository,
  branch: string,
  action: GitAction,
  signal?: AbortSignal,
): Promise<GitResult> {
  const { gitDir } = repository
  const ref = `refs/heads/${branch}`
  const mark = `commit (holdfast ${digest(action.id)})`
  const head = await commitOf(repository, ref)
  const copy = join(gitDir, 'holdfast-index')
  const removeCopy = () => Promise.all([copy, `${copy}.lock`].map((file) => rm(file, { force: true })))

  async function finish(made: string, overtaken = false) {
    const parent = await commitOf(repository, `${made}^`)
    const secrets = (await changedPaths(repository, '--diff-filter=d', ...(parent ? [parent] : []), made)).filter(
      (path) => isSecret(repository, path),
    )
    // A hook can add a secret. And if someone committed after the index was copied, this would revert their work.
    if (secrets.length > 0 || overtaken) {
      await write(repository, ['update-ref', ...(parent ? [ref, parent] : ['-d', ref]), made], { locks: ['HEAD', ref] })
      await removeCopy()
      throw overtaken ? branchChanged() : secretRefusal(secrets)
    }
    await updateIndex(repository, made)
    await removeCopy()
    return { commit: made }
  }

  const earlier = head && (await madeEarlier(repository, ref, head, mark))
  // The copy goes last, so while it is there the index has yet to be updated.
  if (earlier) return earlier === head && existsSync(copy) ? finish(earlier) : { commit: earlier }

  const operation = operationOf(repository)
  if (operation && operation !== 'merge') throw unfinished(operation, repository.top)
  if (!action.message?.trim() || action.message.includes('\0'))
    throw new GitRefusal('invalid_message', 'A commit needs a message in plain text.')
  const changes = await changesOf(repository)
  const chosen = new Set(await choose(repository, changes, action.files, !!operation))
  // All that a merge has staged belongs to it.
  const leftOut = changes.filter(
    (change) => change.staged && !chosen.has(change) && (!operation || isSecret(repository, change.path)),
  )

  await removeCopy()
  // Git compares each file's time with the index's own.
  if (existsSync(join(gitDir, 'index'))) await cp(join(gitDir, 'index'), copy, { preserveTimestamps: true })
  const options = { env: { GIT_INDEX_FILE: copy, GIT_REFLOG_ACTION: mark }, locks: [], signal }
  let failure: unknown
  try {
    await writePaths(
      repository,
      ['reset', '--quiet'],
      leftOut.map(({ path }) => path),
      options,
    )
    const input = [...chosen].flatMap(({ path, unstaged }) => (unstaged ? `${path}\0` : [])).join('')
    await write(repository, ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { ...options, input })
    const { code, output } = await tryWrite(repository, ['commit', '--quiet', '--cleanup=whitespace', '--file=-'], {
      ...options,
      input: action.message,
      locks: ['HEAD', 'AUTO_MERGE', ref],
    })
    if (code !== 1) failure = gitFailure(output)
    else if (/^(nothing( added)? to commit|no changes added)/m.test(output))
      failure = new GitRefusal('nothing_to_commit', 'There is nothing to commit.')
    else failure = hookFailed(output)
  } catch (error) {
    failure = error
  }
  // A commit that is stopped during its post-commit hook has been made all the same.
  const now = await commitOf(repository, ref)
  const made = now && (await madeEarlier(repository, ref, now, mark))
  if (made) return finish(made, (await commitOf(repository, `${made}^`)) !== head)
  await removeCopy()
  throw failure
}
