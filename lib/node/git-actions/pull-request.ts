// Opening and merging a pull request. Each looks first at what the forge has, so a retry does nothing twice.
import type { GitAction, GitResult, PullRequest } from '../../../schemas/git.ts'
import { oneLine } from '../../text.ts'
import { GitRefusal, noRemote } from './errors.ts'
import { fetchBranch } from './fetch.ts'
import { addLogs, findPullRequest, forgeOf, gh, ownerOf, type Forge } from './github.ts'
import { push } from './push.ts'
import { commitOf, remotesOf, tracking, type Repository } from './repository.ts'

const METHODS = { squashMergeAllowed: '--squash', mergeCommitAllowed: '--merge', rebaseMergeAllowed: '--rebase' }
const FETCH_AFTER_MERGE_MS = 15_000

const isMerged = (found: PullRequest | undefined, head: string) => found?.state === 'merged' && found.head === head

/** Pushes first. Without a message, the branch's first commit gives the title and the description. */
export async function openPullRequest(
  repository: Repository,
  branch: string,
  head: string,
  { message }: GitAction,
  signal?: AbortSignal,
): Promise<GitResult> {
  const { base, ask } = repository
  const remotes = await remotesOf(repository, branch)
  if (!remotes.push) throw noRemote()
  const forge = await forgeOf(repository, remotes.push, signal)
  const before = await findPullRequest(forge, branch).catch(async (error: unknown) => {
    if (!(error instanceof GitRefusal) || !['not_github', 'gh_missing', 'gh_logged_out'].includes(error.code))
      throw error
    error.problem.url = (await push(repository, branch, head, signal)).url
    throw error
  })
  if (isMerged(before, head)) return { url: before?.url, pullRequest: before }
  await push(repository, branch, head, signal)
  if (before?.state === 'open') return { url: before.url, pullRequest: before }

  const bases = [`refs/heads/${base}`, tracking(remotes.base ?? remotes.push, base)]
  const own = await ask(
    'log',
    '--ignore-missing',
    '--no-merges',
    '--reverse',
    '-z',
    '--format=%B',
    head,
    '--not',
    ...bases,
    '--',
  )
  const [title = '', ...body] = (message?.trim() || own.split('\0')[0] || branch).split('\n')
  const source = remotes.all.length > 1 ? `${ownerOf(forge)}:${branch}` : branch
  const args = ['pr', 'create', `--head=${source}`, `--base=${base}`, `--title=${oneLine(title, 256)}`, '--body-file=-']
  const url = (await gh(forge, args, body.join('\n').trim())).trim()
  return { url, pullRequest: await findPullRequest(forge, branch).catch(() => undefined) }
}

async function checkReady(forge: Forge, pullRequest: PullRequest, head: string, { ignoreChecks }: GitAction) {
  const { url } = pullRequest
  if (pullRequest.head !== head) {
    throw new GitRefusal(
      'pull_request_differs',
      'The pull request is not at the same commit as this branch. Push or update first.',
      { url },
    )
  }
  if (pullRequest.conflicts)
    throw new GitRefusal('conflict', 'The pull request conflicts with its base. Update first.', { url })
  const checks = ignoreChecks ? [] : pullRequest.checks.filter(({ state }) => state !== 'passed')
  const failed = checks.filter(({ state }) => state === 'failed').map(({ name }) => name)
  if (failed.length > 0) {
    await addLogs(forge, pullRequest)
    throw new GitRefusal('checks_failed', `Checks have failed: ${oneLine(failed.join(', '), 300)}.`, { url, checks })
  }
  if (checks.length > 0) throw new GitRefusal('checks_pending', 'Checks are still running.', { url, checks })
}

/** Squashes where the repository allows it. Undefined if there is no pull request to merge. */
export async function mergePullRequest(
  repository: Repository,
  branch: string,
  head: string,
  action: GitAction,
  signal?: AbortSignal,
): Promise<GitResult | undefined> {
  const remotes = await remotesOf(repository, branch)
  if (!remotes.push) return undefined
  const forge = await forgeOf(repository, remotes.push, signal)
  const pushed = await commitOf(repository, tracking(remotes.push, branch))
  let pullRequest = await findPullRequest(forge, branch).catch((error: unknown) => {
    // A branch on GitHub may have a pull request that we cannot see, and a local merge would go round its checks.
    if (error instanceof GitRefusal && !signal?.aborted && (error.code === 'not_github' || !pushed)) return undefined
    throw error
  })
  if (pullRequest?.state === 'open') {
    await checkReady(forge, pullRequest, head, action)
    const allowed = JSON.parse(await gh(forge, ['repo', 'view', `--json=${Object.keys(METHODS).join()}`])) as Record<
      string,
      boolean
    >
    const method = Object.entries(METHODS).find(([field]) => allowed[field])?.[1] ?? '--squash'
    await gh(forge, ['pr', 'merge', String(pullRequest.number), method, `--match-head-commit=${head}`])
    pullRequest = await findPullRequest(forge, branch)
    if (pullRequest?.state !== 'merged') return { url: pullRequest?.url, pullRequest, queued: true }
  } else if (!pullRequest) return undefined
  else if (!isMerged(pullRequest, head)) {
    // A local merge would go round whoever closed it.
    const advice = `Pull request #${pullRequest.number} was closed without this commit. Open another, or merge locally.`
    throw new GitRefusal('pull_request_closed', advice, { url: pullRequest.url })
  }

  // Only so that the local state shows the merge, which has happened either way.
  await fetchBranch(
    repository,
    remotes.base ?? remotes.push,
    repository.base,
    AbortSignal.timeout(FETCH_AFTER_MERGE_MS),
  ).catch(() => {})
  return { url: pullRequest?.url, pullRequest }
}
