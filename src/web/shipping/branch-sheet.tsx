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
import { t } from '../../../lib/i18n/index.ts'
import type { GitState } from '../../../schemas/git.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import { Output } from '../text/code.tsx'
import { Sheet } from '../ui/sheet.tsx'
import type { Branch } from './use-branch.ts'

const CHECK_ICONS = { failed: CircleX, pending: Clock, passed: CircleCheck }

/** Of a pull request or a check. */
const stateLabel = (state: string) =>
  ({
    open: t('state::open'),
    closed: t('closed'),
    merged: t('merged'),
    failed: t('failed'),
    pending: t('pending'),
    passed: t('passed'),
  })[state] ?? state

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
    [state.uncommitted, t('Commit'), GitCommitHorizontal, chooseFiles],
    [remote && state.unpushed, t('Push'), ArrowUpFromLine, () => branch.run('push')],
    [remote ?? state.behind, t('Update from {base}', { base }), ArrowDownToLine, () => branch.run('update')],
    [
      hasWork && remote && !open && state.forge !== 'other',
      t('Open a pull request'),
      GitPullRequest,
      () => branch.run('pull_request'),
    ],
    [open && unpassed, t('Merge without passing checks'), GitMerge, () => branch.merge({ ignoreChecks: true })],
    [hasWork && !open, t('Merge locally into {base}', { base }), GitMerge, () => branch.merge({ local: true })],
  ]
  return state.detached ? [] : steps.filter(([when]) => when)
}

export default function BranchSheet(props: Props) {
  const { state, onClose } = props
  const { pullRequest, failure } = state
  const steps = stepsFor(props)
  const facts = [
    t('{count, plural, one {# commit} other {# commits}} ahead of {base}', { count: state.ahead, base: state.base }),
    state.behind && t('{count, number} behind', { count: state.behind }),
    state.remote ? state.unpushed && t('{count, number} to push', { count: state.unpushed }) : t('no remote'),
  ]
  return (
    <Sheet title={safeLine(state.branch)} onClose={onClose}>
      <p class="muted">{safeLine(facts.filter(Boolean).join(' · '))}</p>
      {failure?.problem?.output && <Output text={failure.problem.output} failed />}
      {pullRequest && (
        <div class="group">
          <a class="row" href={pullRequest.url} target="_blank" rel="noreferrer">
            <GitPullRequest />
            <span class="row-text">{t('Pull request #{number}', { number: pullRequest.number })}</span>
            <small>{stateLabel(pullRequest.state)}</small>
            <ExternalLink />
          </a>
          {pullRequest.checks.map(({ name, state: result, url }, index) => {
            const Icon = CHECK_ICONS[result] ?? Clock
            return (
              <a key={index} class={`row check-${result}`} href={url} target="_blank" rel="noreferrer">
                <Icon />
                <span class="row-text">{safeLine(name)}</span>
                <small>{stateLabel(result)}</small>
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
