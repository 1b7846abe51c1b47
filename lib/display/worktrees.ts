// What deleting does to a worktree, in the app and on the command line alike.
import type { CheckoutProgress, Session, Worktree } from '../../schemas/index.ts'
import { count } from './format.ts'

export const hasWork = ({ uncommitted, unmerged }: Worktree) => uncommitted || unmerged > 0

export const describeWork = ({ uncommitted, unmerged }: Worktree) =>
  [uncommitted && 'uncommitted changes', unmerged > 0 && count(unmerged, 'unmerged commit')]
    .filter(Boolean)
    .join(' and ')

/** The files and commits that only this worktree has, one to a line. */
export function workIn({ files = [], moreFiles = 0, commits = [], unmerged }: Worktree): string[] {
  const more = (amount: number, noun: string) => (amount > 0 ? [`and ${count(amount, `more ${noun}`)}`] : [])
  return [
    ...files,
    ...more(moreFiles, 'file'),
    ...commits.map((commit) => `commit ${commit}`),
    ...more(unmerged - commits.length, 'commit'),
  ]
}

export const whereIs = ({ path, branch, detached }: Worktree) =>
  `${path}, ${detached ? 'on no branch' : `on ${branch}`}`

/** Why the worktree would outlive these sessions, as the end of a sentence that begins "it". */
export function reasonToStay(worktree: Worktree, deleted: Session[] = []): string | undefined {
  const { sessions = [], problem, locked } = worktree
  const others = sessions.filter((id) => !deleted.some((session) => session.id === id))
  if (others.length > 0)
    return `is in use by ${others.length > 1 ? `${others.length} other sessions` : 'another session'}`
  if (deleted.some(({ id, openInTerminal }) => openInTerminal && sessions.includes(id)))
    return 'is in use in a terminal'
  if (problem) return `cannot be checked (${problem})`
  if (hasWork(worktree)) return `has ${describeWork(worktree)}`
  return locked ? 'is locked' : undefined
}

/** What else goes, and what stays, when a worktree is removed. */
export function removalOf({ ownBranch, branch, detached, problem, caches = [] }: Worktree) {
  const goes = [
    ownBranch && `the branch ${ownBranch}`,
    caches.length > 0 && `the copied or generated ${caches.join(', ')}`,
  ]
  const along = goes.some(Boolean) ? `, with ${goes.filter(Boolean).join(' and ')}` : ''
  return `${along}.${detached || problem || branch === ownBranch ? '' : ` The branch ${branch} stays.`}`
}

/** A worktree goes only with a session that has it as its own, so these are deleted after any that merely work in it. */
export const ownsWorktree = ({ branch }: Session) => !!branch

/** What deleting these sessions will do to a worktree of theirs. */
export function fateOf(worktree: Worktree, deleted: Session[]) {
  const reason = reasonToStay(worktree, deleted)
  if (reason) return `Its worktree ${reason}, so it stays at ${whereIs(worktree)}.`
  return `Its worktree has no work that would be lost, so it goes too${removalOf(worktree)}`
}

export const describeCheckout = ({ done, total }: CheckoutProgress) =>
  `Making the worktree…${done && total ? ` ${done.toLocaleString('en')} of ${count(total, 'file')}` : ''}`
