// The branch's details, and the steps other than the next one.
import {
  ArrowDownToLine,
  ArrowUpFromLine,
  CircleCheck,
  CircleX,
  Clock,
  ExternalLink,
  GitCommitHorizontal,
  GitMerge,
  GitPullRequest,
  type LucideIcon,
} from 'lucide-preact'
import type { GitState } from '../../../schemas/git.ts'
import { count } from '../../../lib/display/format.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import { Output } from '../text/code.tsx'
import { Sheet } from '../ui/sheet.tsx'
import type { Branch } from './use-branch.ts'

const CHECK_ICONS = { failed: CircleX, pending: Clock, passed: CircleCheck }

interface Props {
  state: GitState
  branch: Branch
  chooseFiles: () => void
  onClose: () => void
}

function stepsFor({ state, branch, chooseFiles }: Props) {
  const { base, pullRequest, remote } = state
  const open = pullRequest?.state === 'open'
  const hasWork = state.branch !== base && state.ahead > 0 && !state.merged
  const unpassed = pullRequest?.checks.some((check) => check.state !== 'passed')
  const steps: [when: unknown, label: string, icon: LucideIcon, run: () => unknown][] = [
    [state.uncommitted, 'Commit', GitCommitHorizontal, chooseFiles],
    [remote && state.unpushed, 'Push', ArrowUpFromLine, () => branch.run('push')],
    [remote ?? state.behind, `Update from ${base}`, ArrowDownToLine, () => branch.run('update')],
    [
      hasWork && remote && !open && state.forge !== 'other',
      'Open a pull request',
      GitPullRequest,
      () => branch.run('pull_request'),
    ],
    [open && unpassed, 'Merge without passing checks', GitMerge, () => branch.merge({ ignoreChecks: true })],
    [hasWork && !open, `Merge locally into ${base}`, GitMerge, () => branch.merge({ local: true })],
  ]
  return state.detached ? [] : steps.filter(([when]) => when)
}

export default function BranchSheet(props: Props) {
  const { state, onClose } = props
  const { pullRequest, failure } = state
  const steps = stepsFor(props)
  const facts = [
    `${count(state.ahead, 'commit')} ahead of ${state.base}`,
    state.behind && `${state.behind} behind`,
    state.remote ? state.unpushed && `${state.unpushed} to push` : 'no remote',
  ]
  return (
    <Sheet title={safeLine(state.branch)} onClose={onClose}>
      <p class="muted">{safeLine(facts.filter(Boolean).join(' · '))}</p>
      {failure?.problem?.output && <Output text={failure.problem.output} failed />}
      {pullRequest && (
        <div class="group">
          <a class="row" href={pullRequest.url} target="_blank" rel="noreferrer">
            <GitPullRequest />
            <span class="row-text">Pull request #{pullRequest.number}</span>
            <small>{pullRequest.state}</small>
            <ExternalLink />
          </a>
          {pullRequest.checks.map(({ name, state: result, url }, index) => {
            const Icon = CHECK_ICONS[result] ?? Clock
            return (
              <a key={index} class={`row check-${result}`} href={url} target="_blank" rel="noreferrer">
                <Icon />
                <span class="row-text">{safeLine(name)}</span>
                <small>{result}</small>
                {url && <ExternalLink />}
              </a>
            )
          })}
        </div>
      )}
      {steps.length > 0 && (
        <div class="group">
          {steps.map(([, label, Icon, run]) => (
            <button key={label} class="row" onClick={() => (onClose(), void run())}>
              <Icon /> {label}
            </button>
          ))}
        </div>
      )}
    </Sheet>
  )
}
