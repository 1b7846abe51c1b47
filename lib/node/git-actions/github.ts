// Asking GitHub, through gh. It runs in the folder, so it finds the repository, a fork's parent too, as it does for the user.
import { resolve } from 'node:path'
import which from 'which'
import type { Check, ForgeState, PullRequest } from '../../../schemas/git.ts'
import { GitRefusal, tail } from './errors.ts'
import { environment, run } from './program.ts'
import { branchOf, contains, openRepository, remotesOf, type GitFolder, type Repository } from './repository.ts'
import { checkSettings } from './trust.ts'

const GH_MS = 30_000
const MAX_CHECKS = 100
const MAX_LOGS = 3
const LOG_LINES = 60
const FIELDS = 'number,url,state,isDraft,mergeable,headRefOid,isCrossRepository,headRepositoryOwner,statusCheckRollup'
const ORDER = ['failed', 'pending', 'passed']

/** Either a check run or a commit status. */
type ListedCheck = Partial<
  Record<
    'name' | 'context' | 'workflowName' | 'conclusion' | 'state' | 'detailsUrl' | 'targetUrl' | 'startedAt',
    string
  >
>

interface Listed {
  number: number
  url: string
  state: string
  isDraft: boolean
  mergeable: string
  headRefOid: string
  isCrossRepository: boolean
  headRepositoryOwner: { login: string } | null
  statusCheckRollup: ListedCheck[] | null
}

/** A repository, with the address that its branch is pushed to. */
export interface Forge {
  repository: Repository
  url: string
  signal?: AbortSignal
}

export async function forgeOf(repository: Repository, remote: string, signal?: AbortSignal): Promise<Forge> {
  return { repository, signal, url: await repository.ask('remote', 'get-url', '--push', '--', remote) }
}

export const ownerOf = ({ url }: Forge) => /([^/:]+)\/[^/]+\/?$/.exec(url)?.[1]

export async function gh({ repository, url, signal }: Forge, args: string[], input?: string) {
  const { top, env, trusted } = repository
  const otherForge = () =>
    new GitRefusal('not_github', 'The remote is not on GitHub. Open the pull request on its own site.')
  const isGitHub = url.includes('github') || (!!env.GH_HOST && url.includes(env.GH_HOST))
  const program = await which('gh', { path: env.PATH, nothrow: true })
  if (!program)
    throw isGitHub
      ? new GitRefusal('gh_missing', "GitHub's `gh` is not installed on the server's machine.")
      : otherForge()
  const { code, stdout, output } = await run(resolve(program), args, {
    cwd: top,
    env: environment(env, trusted),
    input,
    timeoutMs: GH_MS,
    signal,
  })
  if (code === 0) return stdout.toString()
  const noHost = /none of the git remotes/.test(output)
  if (noHost || code === 4 || /HTTP 401|gh auth login/.test(output)) {
    if (!isGitHub && (noHost || code === 4)) throw otherForge()
    throw new GitRefusal('gh_logged_out', "Log in with `gh auth login` on the server's machine.", { output })
  }
  if (/error connecting|dial tcp|HTTP 5\d\d|rate limit|EOF|connection reset|timeout/.test(output)) {
    throw new GitRefusal('forge_unreachable', 'GitHub did not answer.', { output })
  }
  throw new GitRefusal('forge_refused', 'GitHub refused.', { output })
}

function checksOf(listed: ListedCheck[]): Check[] {
  // A check that was run again is listed each time. One that has not started has no time, or the year 1.
  const started = ({ startedAt = '' }: ListedCheck) => (startedAt > '1970' ? startedAt : '9999')
  const oldestFirst = listed.toSorted((a, b) => started(a).localeCompare(started(b)))
  const latest = new Map(oldestFirst.map((check) => [`${check.workflowName}/${check.name ?? check.context}`, check]))
  return [...latest.values()]
    .map((check): Check => {
      const result = check.conclusion || check.state || 'PENDING'
      const url = check.detailsUrl ?? check.targetUrl ?? ''
      return {
        name: check.name ?? check.context ?? '',
        state: /SUCCESS|NEUTRAL|SKIPPED/.test(result)
          ? 'passed'
          : /PENDING|EXPECTED/.test(result)
            ? 'pending'
            : 'failed',
        ...(/^https?:\/\//.test(url) && { url }),
      }
    })
    .sort((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state))
    .slice(0, MAX_CHECKS)
}

/** The open pull request from this branch into the base, or else the newest that had its commits. */
export async function findPullRequest(forge: Forge, branch: string): Promise<PullRequest | undefined> {
  const { repository } = forge
  const args = ['pr', 'list', `--head=${branch}`, `--base=${repository.base}`, '--state=all', `--json=${FIELDS}`]
  // Strangers' forks have branches of the same name.
  const listed = (JSON.parse(await gh(forge, args)) as Listed[]).filter(
    (each) =>
      !each.isCrossRepository || each.headRepositoryOwner?.login.toLowerCase() === ownerOf(forge)?.toLowerCase(),
  )
  let found = listed.find(({ state }) => state === 'OPEN')
  // An earlier task may have had the same name.
  for (const each of listed)
    found ??= (await contains(repository, `refs/heads/${branch}`, each.headRefOid)) ? each : undefined
  return (
    found && {
      number: found.number,
      url: found.url,
      state: found.state === 'OPEN' ? 'open' : found.state === 'MERGED' ? 'merged' : 'closed',
      head: found.headRefOid,
      ...(found.isDraft && { draft: true }),
      ...(found.mergeable === 'CONFLICTING' && { conflicts: true }),
      checks: checksOf(found.statusCheckRollup ?? []),
    }
  )
}

/** Gives the first failed GitHub Actions jobs the end of their logs, where those can be had. */
export async function addLogs(forge: Forge, { url, checks }: PullRequest) {
  const { host, pathname } = new URL(url)
  const name = pathname.split('/').slice(1, 3).join('/')
  const failed = checks.filter(({ state }) => state === 'failed').slice(0, MAX_LOGS)
  await Promise.all(
    failed.map(async (check) => {
      const job = /\/actions\/runs\/\d+\/jobs?\/(\d+)/.exec(check.url ?? '')?.[1]
      const log =
        job &&
        (await gh(forge, ['api', `--hostname=${host}`, `repos/${name}/actions/jobs/${job}/logs`]).catch(() => ''))
      if (!log) return
      const lines = log.trimEnd().split('\n')
      // After the last error, the job only cleans up.
      const end = lines.findLastIndex((line) => line.includes('##[error]')) + 1 || lines.length
      check.log = tail(
        lines
          .slice(Math.max(0, end - LOG_LINES), end)
          .join('\n')
          .replace(/^\d{4}-\S+Z /gm, ''),
      )
    }),
  )
}

const FORGE_BY_CODE: Record<string, ForgeState['forge']> = {
  not_github: 'other',
  gh_missing: 'gh_missing',
  gh_logged_out: 'gh_logged_out',
}

/** The slow part of a branch's state. `logs` costs one more request for each failed check. */
export async function readForge(
  folder: GitFolder,
  { logs = false, signal }: { logs?: boolean; signal?: AbortSignal } = {},
): Promise<ForgeState> {
  const repository = await openRepository(folder)
  const branch = await branchOf(repository)
  const remote = (await remotesOf(repository, branch)).push
  if (!branch || !remote || branch === folder.base) return {}
  try {
    await checkSettings(repository)
    const forge = await forgeOf(repository, remote, signal)
    const pullRequest = await findPullRequest(forge, branch)
    if (pullRequest && logs) await addLogs(forge, pullRequest)
    return { forge: 'github', ...(pullRequest && { pullRequest }) }
  } catch (error) {
    if (!(error instanceof GitRefusal) || signal?.aborted) throw error
    return { forge: FORGE_BY_CODE[error.code] ?? 'unreachable' }
  }
}
