import { Type, type Static } from '@sinclair/typebox'
import { oneOf, optionalFlag, optionalText } from './shapes.ts'

const count = (description: string) => Type.Integer({ description })
const optionalPaths = (description: string) => Type.Optional(Type.Array(Type.String(), { description }))

export const UncommittedFile = Type.Object(
  {
    path: Type.String({ description: 'From the top of the repository. A rename is a deletion and an addition' }),
    status: oneOf(['added', 'modified', 'deleted', 'conflicted']),
    staged: optionalFlag('Some of the change is staged'),
  },
  { title: 'UncommittedFile' },
)
export type UncommittedFile = Static<typeof UncommittedFile>

export const Check = Type.Object(
  {
    name: Type.String(),
    state: oneOf(['failed', 'pending', 'passed']),
    url: optionalText('Its page, always http or https'),
    log: optionalText('The end of its log, if it failed and the forge has one'),
  },
  { title: 'Check' },
)
export type Check = Static<typeof Check>

export const PullRequest = Type.Object(
  {
    number: Type.Integer(),
    url: Type.String(),
    state: oneOf(['open', 'merged', 'closed']),
    head: Type.String({ description: 'The commit that its checks are about' }),
    draft: optionalFlag('It is not ready for review'),
    conflicts: optionalFlag('The forge cannot merge it into the base'),
    checks: Type.Array(Check, { description: 'The first 100: failed, then pending, then passed' }),
  },
  { title: 'PullRequest' },
)
export type PullRequest = Static<typeof PullRequest>

export const ForgeState = Type.Object({
  pullRequest: Type.Optional(PullRequest),
  forge: Type.Optional(
    oneOf(['github', 'other', 'gh_missing', 'gh_logged_out', 'unreachable'], {
      description: 'What came of asking for the pull request. Absent with no remote or branch, and until it is known',
    }),
  ),
})
export type ForgeState = Static<typeof ForgeState>

export const GitProblem = Type.Object(
  {
    output: optionalText('The end of what git, a hook or gh printed'),
    files: optionalPaths('The first 100 files that conflict or are in the way'),
    ref: optionalText('For a conflict: what to merge into the branch in order to resolve it'),
    url: optionalText('Where to do it by hand'),
    checks: Type.Optional(Type.Array(Check, { description: 'The checks that failed or are running' })),
  },
  { title: 'GitProblem', description: 'What a refused git action has beside its code and message' },
)
export type GitProblem = Static<typeof GitProblem>

const Action = oneOf(['commit', 'push', 'update', 'merge', 'pull_request'])

export const GitFailure = Type.Object(
  {
    action: Action,
    code: Type.String(),
    message: Type.String(),
    problem: Type.Optional(GitProblem),
    retry: optionalFlag('It may work later. Such a failure is not logged'),
  },
  { title: 'GitFailure', description: 'Why the last action failed, until the branch moves or a turn runs' },
)
export type GitFailure = Static<typeof GitFailure>

export const GitState = Type.Object(
  {
    branch: Type.String({ description: 'The branch that it is on, or `(detached at COMMIT)`' }),
    base: Type.String({ description: 'The branch that its work is for' }),
    uncommitted: count('Files that a commit would take'),
    ahead: count('Commits that the base lacks'),
    behind: count('Commits of the base, as last fetched, that it lacks'),
    unpushed: count('Commits that a push would send. 0 with no remote'),
    files: Type.Array(UncommittedFile, { description: 'The first 500 uncommitted files' }),
    head: optionalText('Its commit, unless there is none yet'),
    leftOut: optionalFlag('The uncommitted files are those that the last commit left out, and have not changed since'),
    detached: optionalFlag('It is on no branch'),
    remote: optionalText('The name of the remote that a push goes to'),
    pushed: optionalFlag('The remote has a branch of this name'),
    merged: optionalFlag('It has work of its own, and the base has all of it. A squash merge counts'),
    operation: Type.Optional(
      oneOf(['merge', 'rebase', 'cherry-pick', 'revert'], { description: 'What git is in the middle of' }),
    ),
    link: optionalText('What its first push printed for opening a pull request. Always http or https'),
    draft: optionalText('A commit message, drafted from the session'),
    failure: Type.Optional(GitFailure),
    running: optionalText('The action that is under way'),
    ...ForgeState.properties,
  },
  { title: 'GitState' },
)
export type GitState = Static<typeof GitState>

export const GitQuery = Type.Object({
  logs: optionalFlag('Give failed checks their `log`'),
  draft: optionalFlag('Add `draft`'),
  local: optionalFlag('Do not ask the forge, which is the slow part'),
})
export type GitQuery = Static<typeof GitQuery>

export const BranchSummary = Type.Object(
  {
    step: Type.String({
      description: 'What is next: an action, `resolve`, `fix_checks`, `wait`, `draft`, `detached`, `archive` or `none`',
    }),
    pullRequest: Type.Optional(Type.Integer({ description: 'The number of its pull request' })),
  },
  { title: 'BranchSummary', description: 'The state of its branch, as last read' },
)
export type BranchSummary = Static<typeof BranchSummary>

export const GitAction = Type.Object(
  {
    id: Type.String({ minLength: 1, maxLength: 200, description: 'A retry with the same id takes effect once' }),
    action: Action,
    message: Type.Optional(
      Type.String({
        maxLength: 60_000,
        description: "A commit's message, or a pull request's title and, after the first line, its description",
      }),
    ),
    files: optionalPaths('For `commit`: the uncommitted files to take. All of them by default'),
    head: optionalText('The commit that the user saw. If the branch has moved on, nothing is done'),
    local: optionalFlag('For `merge`: merge on this machine, without asking the forge'),
    ignoreChecks: optionalFlag('For `merge`: go ahead although checks have failed or are running'),
  },
  { title: 'GitAction' },
)
export type GitAction = Static<typeof GitAction>

export const GitResult = Type.Object(
  {
    commit: optionalText('The commit that was made or pushed, or that the branch or the base is now at'),
    url: optionalText('The pull request, or the link that the push printed. Always http or https'),
    pullRequest: Type.Optional(PullRequest),
    queued: optionalFlag('The forge took the merge, and has not done it yet'),
  },
  { title: 'GitResult' },
)
export type GitResult = Static<typeof GitResult>
