// The one button for a branch's next step, above the composer.
import { ChevronUp, GitBranch, GitMerge, GitPullRequest } from 'lucide-preact'
import { useEffect, useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import type { GitState } from '../../../schemas/git.ts'
import { describeBranch, requestForAgent } from '../../../lib/display/shipping.ts'
import { nextStep } from '../../../lib/next-step.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import type { Session } from '../../client/index.ts'
import { errorText } from '../language/errors.ts'
import type { Server } from '../server.ts'
import { useAfter } from '../ui/async.ts'
import { lazy } from '../ui/lazy.tsx'
import { Failure, Spinner } from '../ui/states.tsx'
import { useBranch, type Branch } from './use-branch.ts'

const CommitSheet = lazy(() => import('./commit-sheet.tsx'))
const BranchSheet = lazy(() => import('./branch-sheet.tsx'))

const doingLabels = (): Partial<Record<string, string>> => ({
  commit: t('Committing'),
  push: t('Pushing'),
  update: t('Updating'),
  merge: t('Merging'),
  pull_request: t('Opening'),
  ask: t('Sending'),
})
const STOP_AFTER_MS = 3000
/** A second tap that was meant for the last step must not take the next. */
const SETTLE_MS = 400

type Offer = { label: string; run?: () => unknown; href?: string }

function offerFor(state: GitState, branch: Branch, session: Session, chooseFiles: () => void): Offer | undefined {
  const { failure, pullRequest, forge, link } = state
  const update = { label: t('Update'), run: () => branch.run('update') }
  if (requestForAgent(state)) return { label: t('Ask agent to fix'), run: branch.askAgent }
  if (failure?.code === 'push_rejected' && /fetch first|non-fast-forward/.test(failure.problem?.output ?? ''))
    return update
  const step = nextStep(state)
  if (link && forge !== 'github' && (step === 'pull_request' || step === 'merge'))
    return { label: t('Open a pull request'), href: link }
  switch (step) {
    case 'commit':
      return { label: t('Commit'), run: chooseFiles }
    case 'push':
      return { label: t('Push'), run: () => branch.run('push') }
    case 'update':
      return update
    case 'pull_request':
      return { label: t('Open a pull request'), run: () => branch.run('pull_request') }
    case 'merge':
      return pullRequest?.state === 'open'
        ? { label: session.nextSendAt ? t('Merge') : t('Merge and archive'), run: () => branch.merge() }
        : { label: t('Merge locally'), run: () => branch.merge({ local: true }) }
    case 'archive':
      return session.archived ? undefined : { label: t('Archive'), run: branch.archive }
    default:
      return pullRequest && { label: step === 'wait' ? t('View checks') : t('View'), href: pullRequest.url }
  }
}

function OfferButton({ label, run, href }: Offer) {
  const [settled, setSettled] = useState(false)
  useEffect(() => {
    const timer = setTimeout(setSettled, SETTLE_MS, true)
    return () => clearTimeout(timer)
  }, [])
  return href ? (
    <a class="button" href={href} target="_blank" rel="noreferrer">
      {label}
    </a>
  ) : (
    <button class="button primary" aria-disabled={!settled} onClick={() => settled && run?.()}>
      {label}
    </button>
  )
}

export default function ShipBar({ server, session }: { server: Server; session: Session }) {
  const branch = useBranch(server, session)
  const [sheet, setSheet] = useState<'commit' | 'branch'>()
  const { state, doing, error } = branch
  const slow = useAfter(!!doing, STOP_AFTER_MS)
  if (!state || session.running || session.openInTerminal) return null
  const step = nextStep(state)
  if (step === 'none' && !state.uncommitted && !doing && !state.failure) return null

  const { pullRequest, failure } = state
  const chooseFiles = () => setSheet('commit')
  const offer = offerFor(state, branch, session, chooseFiles)
  const Icon = step === 'archive' ? GitMerge : pullRequest ? GitPullRequest : GitBranch
  const failed = failure || step === 'fix_checks' || step === 'resolve'
  const props = { server, session, state, branch, onClose: () => setSheet(undefined) }
  return (
    <section class="ship" aria-label={t('Branch')}>
      {/* Other failures are in the conversation. */}
      {!doing && <Failure message={failure?.retry ? errorText(failure) : error} />}
      <div class="ship-bar">
        <button
          class={failed ? 'ship-state failed' : 'ship-state'}
          aria-haspopup="dialog"
          disabled={!!doing}
          onClick={() => setSheet('branch')}
        >
          <Icon />
          <span class="row-text">
            <span class="clip">{describeBranch(state)}</span>
            <small class="clip">{`${pullRequest ? `#${pullRequest.number} · ` : ''}${safeLine(state.branch)}`}</small>
          </span>
          <ChevronUp />
        </button>
        {doing ? (
          <span class="status" role="status">
            <Spinner /> {doingLabels()[doing] ?? t('Working')}…
            {slow && (
              <button class="button" onClick={branch.stop}>
                {t('Stop')}
              </button>
            )}
          </span>
        ) : (
          offer && <OfferButton key={offer.label} {...offer} />
        )}
      </div>
      {sheet === 'commit' && <CommitSheet {...props} />}
      {sheet === 'branch' && <BranchSheet {...props} chooseFiles={chooseFiles} />}
    </section>
  )
}
