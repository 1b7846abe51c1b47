// Merges are worked out away from every checkout, so a conflict changes no file.
import type { GitResult } from '../../../schemas/git.ts'
import { gitFailure, GitRefusal } from './errors.ts'
import { fetchBranch, findBase } from './fetch.ts'
import { moveBranch } from './move-branch.ts'
import { checkNoSecrets } from './push.ts'
import { commitOf, contains, records, remotesOf, tracking, type Repository } from './repository.ts'
import { isSquashed } from './state.ts'
import { tryWrite, write } from './write.ts'

const shortName = (ref: string) => ref.replace(/^refs\/(heads|remotes)\//, '')

/** A commit that has both `ours` and `theirs`. `cure` is the ref to merge into the task's branch after a conflict. */
async function combine(
  repository: Repository,
  ours: string,
  theirs: string,
  message: string,
  cure: string,
  signal?: AbortSignal,
) {
  if (await contains(repository, ours, theirs)) return ours
  if (await contains(repository, theirs, ours)) return theirs
  const args = ['merge-tree', '--write-tree', '--name-only', '-z', '--no-messages', ours, theirs]
  const { code, stdout, output } = await tryWrite(repository, args, { signal })
  const [tree, ...files] = records(stdout)
  if (code === 129) throw new GitRefusal('git_missing', "Merging needs git 2.38 or newer on the server's machine.")
  if (code === 1 && tree) {
    const advice = `This branch conflicts with ${shortName(cure)}. Nothing was merged. Merge that into the branch, and resolve the conflicts.`
    throw new GitRefusal('conflict', advice, { files, ref: cure })
  }
  if (code !== 0 || !tree) throw gitFailure(output)
  const sign = (await repository.ask('config', '--type=bool', 'commit.gpgSign')) === 'true' ? ['-S'] : []
  return write(repository, ['commit-tree', ...sign, '-p', ours, '-p', theirs, tree], { input: `${message}\n`, signal })
}

/** Merges in the fetched base, and whatever others have pushed to the branch itself, which cures a rejected push. */
export async function update(
  repository: Repository,
  branch: string,
  head: string,
  signal?: AbortSignal,
): Promise<GitResult> {
  const { base } = repository
  const remotes = await remotesOf(repository, branch)
  const refs: string[] = []
  if (remotes.push && branch !== base && (await fetchBranch(repository, remotes.push, branch, signal))) {
    refs.push(tracking(remotes.push, branch))
  }
  const fetched = remotes.base && (await fetchBranch(repository, remotes.base, base, signal))
  refs.push((await findBase(repository, fetched ? remotes.base : undefined)).ref)

  let commit = head
  for (const ref of refs) {
    const theirs = await repository.ask('rev-parse', ref)
    commit = await combine(repository, commit, theirs, `Merge ${shortName(ref)} into ${branch}`, ref, signal)
  }
  if (commit !== head) await moveBranch(repository, branch, head, commit)
  return { commit }
}

/** Merges into the local base branch, by a fast-forward if it can. It pushes nothing. */
export async function mergeLocally(
  repository: Repository,
  branch: string,
  head: string,
  signal?: AbortSignal,
): Promise<GitResult> {
  const { base } = repository
  const from = await commitOf(repository, `refs/heads/${base}`)
  const { ref, commit: start } = await findBase(repository, from ? undefined : (await remotesOf(repository)).base)
  if (await isSquashed(repository, head, start)) return { commit: start }
  await checkNoSecrets(repository, head, `^${start}`)
  const commit = await combine(repository, start, head, `Merge branch '${branch}' into ${base}`, ref, signal)
  if (commit !== from) await moveBranch(repository, base, from, commit)
  return { commit }
}
