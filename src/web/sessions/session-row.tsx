import { Clock, Folder, GitBranch, ListChecks, Pin } from 'lucide-preact'
import { branchLabel } from '../../../lib/display/branch.ts'
import { baseName, dateTime, duration, number, timeOfDay } from '../../../lib/display/format.ts'
import { folderOf, titleOf } from '../../../lib/display/session.ts'
import { t } from '../../../lib/i18n/index.ts'
import { serverText, serverWords } from '../../../lib/i18n/server-words.ts'
import { lastTurnFailed, stateOf } from '../../../lib/session-state.ts'
import type { Session } from '../../client/index.ts'
import { SLOW_MS, useAfter, useNow } from '../ui/async.ts'
import { Spinner } from '../ui/states.tsx'
import { answering } from './inbox.ts'

const SOON_MS = 20 * 3_600_000

export const activityOf = ({ status }: Session) =>
  status === 'starting' ? t('Starting') : status === 'stopping' ? t('Stopping') : t('Working')

const previewText = ({ preview, previewNotice }: Session) =>
  (previewNotice && serverWords.notice?.(previewNotice)) ?? serverText(preview, 'preview')

const withoutPreview = ({ waiting, machine }: Session) =>
  waiting?.some(({ type, at }) => type === 'send' && !at)
    ? t('Sends when {machine} is back', { machine })
    : t('No messages yet')

export function Status({ session, stale }: { session: Session; stale: boolean }) {
  const { openInTerminal, importing, background, nextSendAt } = session
  const state = stateOf(session)
  if (state === 'away') return <span class="badge quiet">{t('Away')}</span>
  if (session.waitsInTerminal) return <span class="badge attention">{t('Needs you in a terminal')}</span>
  if (state === 'waiting') return <span class="badge attention">{t('Needs you')}</span>
  if (state === 'working' && stale) return <span>{t('Was working')}</span>
  if (state === 'working') {
    return (
      <span class="status">
        <Spinner /> {activityOf(session)}
      </span>
    )
  }
  if (importing !== undefined) return <span class="status">{t('Importing {percent}%', { percent: importing })}</span>
  if (openInTerminal) return <span class="status">{t('In a terminal')}</span>
  if (nextSendAt) {
    const time = (nextSendAt - Date.now() < SOON_MS ? timeOfDay : dateTime)(nextSendAt)
    return <span class="status">{t('Sends at {time}', { time })}</span>
  }
  if (lastTurnFailed(session)) return <span class="badge failed">{t('Failed')}</span>
  if (session.queueHeld) return <span class="badge attention">{t('Queue paused')}</span>
  if (background)
    return <span class="status">{t('{count, plural, one {# task} other {# tasks}}', { count: background })}</span>
  const branch = session.git && branchLabel(session.git)
  return branch ? <span class={branch.attention ? 'badge attention' : 'badge'}>{branch.text}</span> : null
}

/** It has a clock of its own, so that the rest of the list is not drawn every second. */
const Elapsed = ({ since }: { since: number }) => <time class="elapsed">{duration(useNow(1000) - since)}</time>

function Progress({ session: { todos, changes } }: { session: Session }) {
  const { added = 0, removed = 0, files = 0 } = changes ?? {}
  const changed = t('{files, plural, one {# file} other {# files}}', { files })
  return (
    <>
      {!!todos?.total && (
        <span
          class="figure"
          role="img"
          aria-label={t('{done} of {total} to-dos done', { done: todos.done, total: todos.total })}
        >
          <ListChecks /> {todos.done}/{todos.total}
        </span>
      )}
      {added + removed > 0 ? (
        <span class="figure" title={changed}>
          <span class="plus">+{number(added)}</span> <span class="minus">−{number(removed)}</span>
        </span>
      ) : (
        files > 0 && <span class="figure">{changed}</span>
      )}
    </>
  )
}

function WaitingChanges({ text }: { text: string }) {
  if (!useAfter(!!text, SLOW_MS)) return null
  return (
    <span class="session-line session-meta waiting-changes">
      <Clock />
      <span class="clip">{t('Waiting: {changes}', { changes: text })}</span>
    </span>
  )
}

interface RowProps {
  session: Session
  href: string
  /** Named only where there are several. */
  machine?: string
  agent: string
  age: string
  current: boolean
  unsent: number
  waitingChanges: string
  /** The server is out of reach, so what the session was doing may be over. */
  stale: boolean
  /** Its group's heading names its machine and folder. */
  inRepository: boolean
}

export function SessionRow(props: RowProps) {
  const { session, href, machine, agent, age, current, unsent, waitingChanges, stale, inRepository } = props
  const state = stateOf(session)
  const unread = state === 'ready' || state === 'failed'
  const answerable = state === 'waiting' && session.status === 'waiting' && !stale
  const since = state === 'working' && !stale && session.turnStartedAt
  const place = inRepository ? [] : [machine, baseName(folderOf(session))]
  return (
    <li class={answerable ? 'answerable' : undefined}>
      <a class={unread ? 'session unread' : 'session'} href={href} aria-current={current ? 'page' : undefined}>
        <span class="session-line">
          <span class="session-title clip">{titleOf(session)}</span>
          {session.pinned && <Pin class="pin" role="img" aria-label={t('Pinned')} />}
          {unread && <span class={`dot ${state}`} role="img" aria-label={t('Unread')} />}
          {since ? <Elapsed since={since} /> : <time>{age}</time>}
        </span>
        <span class="session-preview clip">
          {previewText(session).replace(/\*\*|`|^#+ /g, '') || withoutPreview(session)}
        </span>
        <span class="session-line session-meta">
          {session.branch ? <GitBranch /> : !inRepository && <Folder />}
          <span class="clip">
            {[session.archived && t('Archived'), ...place, session.branch ?? agent].filter(Boolean).join(' · ')}
          </span>
          <Progress session={session} />
          {unsent > 0 && <span class="badge attention">{t('{count} unsent', { count: unsent })}</span>}
          {answerable ? <span class="unseen">{t('Needs you')}</span> : <Status session={session} stale={stale} />}
        </span>
        <WaitingChanges text={waitingChanges} />
      </a>
      {answerable && (
        <button
          class="button answer"
          aria-label={t('Answer “{title}”', { title: titleOf(session) })}
          onClick={() => (answering.value = href)}
        >
          {t('Answer')}
        </button>
      )}
    </li>
  )
}
