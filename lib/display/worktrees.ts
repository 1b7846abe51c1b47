// What deleting does to a worktree, in the app and on the command line alike.
import type { CheckoutProgress, Session, Worktree } from '../../schemas/index.ts'
import { t } from '../i18n/index.ts'
import { serverText } from '../i18n/server-words.ts'
import { sentences, listOf } from './format.ts'

export const hasWork = ({ uncommitted, unmerged }: Worktree) => uncommitted || unmerged > 0

export const describeWork = ({ uncommitted, unmerged }: Worktree) =>
  listOf([
    ...(uncommitted ? [t('uncommitted changes')] : []),
    ...(unmerged > 0
      ? [t('{count, plural, one {# unmerged commit} other {# unmerged commits}}', { count: unmerged })]
      : []),
  ])

/** The files and commits that only this worktree has, one to a line. */
export function workIn({ files = [], moreFiles = 0, commits = [], unmerged }: Worktree): string[] {
  const moreCommits = unmerged - commits.length
  return [
    ...files,
    ...(moreFiles > 0 ? [t('and {count, plural, one {# more file} other {# more files}}', { count: moreFiles })] : []),
    ...commits.map((commit) => t('commit {commit}', { commit })),
    ...(moreCommits > 0
      ? [t('and {count, plural, one {# more commit} other {# more commits}}', { count: moreCommits })]
      : []),
  ]
}

export const whereIs = ({ path, branch, detached }: Worktree) =>
  detached ? t('{path}, on no branch', { path }) : t('{path}, on {branch}', { path, branch })

/** Why the worktree would outlive these sessions, as the part of a sentence that follows its subject. */
export function reasonToStay(worktree: Worktree, deleted: Session[] = []): string | undefined {
  const { sessions = [], problem, locked } = worktree
  const others = sessions.filter((id) => !deleted.some((session) => session.id === id))
  if (others.length > 0)
    return t('is in use by {count, plural, one {another session} other {# other sessions}}', { count: others.length })
  if (deleted.some(({ id, openInTerminal }) => openInTerminal && sessions.includes(id)))
    return t('is in use in a terminal')
  if (problem) return t('cannot be checked ({problem})', { problem: serverText(problem) })
  if (hasWork(worktree)) return t('has {work}', { work: describeWork(worktree) })
  return locked ? t('is locked') : undefined
}

/** What else goes when a worktree is removed. Empty if nothing does. */
const removedWith = ({ ownBranch, caches = [] }: Worktree) =>
  listOf([
    ...(ownBranch ? [t('the branch {branch}', { branch: ownBranch })] : []),
    ...(caches.length > 0 ? [t('the copied or generated {paths}', { paths: caches.join(', ') })] : []),
  ])

const branchStays = ({ ownBranch, branch, detached, problem }: Worktree) =>
  !detached && !problem && branch !== ownBranch && t('The branch {branch} stays.', { branch })

/** For the command line: what went with a worktree and what stays, to follow "Removed PATH". */
// untranslated: the app does not show it
export function removalOf(worktree: Worktree) {
  const others = removedWith(worktree)
  return sentences(others ? `, with ${others}.` : '.', branchStays(worktree))
}

export function describeRemoval(worktree: Worktree) {
  const [{ path }, others] = [worktree, removedWith(worktree)]
  const goes = others ? t('This removes {path}, with {others}.', { path, others }) : t('This removes {path}.', { path })
  return sentences(goes, branchStays(worktree))
}

/** A worktree goes only with a session that has it as its own, so these are deleted after any that merely work in it. */
export const ownsWorktree = ({ branch }: Session) => !!branch

/** What deleting these sessions will do to a worktree of theirs. */
export function fateOf(worktree: Worktree, deleted: Session[]) {
  const reason = reasonToStay(worktree, deleted)
  if (reason) return t('Its worktree {reason}, so it stays at {place}.', { reason, place: whereIs(worktree) })
  const others = removedWith(worktree)
  const goes = others
    ? t('Its worktree has no work that would be lost, so it goes too, with {others}.', { others })
    : t('Its worktree has no work that would be lost, so it goes too.')
  return sentences(goes, branchStays(worktree))
}

export const describeCheckout = ({ done, total }: CheckoutProgress) =>
  done && total
    ? t('Making the worktree… {done, number} of {count, plural, one {# file} other {# files}}', { count: total, done })
    : t('Making the worktree…')
