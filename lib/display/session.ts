import type { PendingWipe, Session, Usage } from '../../schemas/index.ts'

export const titleOf = ({ title }: Pick<Session, 'title'>) => title || 'New session'

/** A worktree counts as the folder that it was made from. */
export const folderOf = ({ repository, cwd }: Session) => repository ?? cwd

export const contextShare = ({ contextTokens, contextLimit }: Usage) =>
  contextTokens && contextLimit ? `${Math.ceil((100 * contextTokens) / contextLimit)}%` : undefined

export function cost({ costUsd }: Usage) {
  if (!costUsd) return undefined
  return costUsd < 0.01 ? '<$0.01' : `$${costUsd.toFixed(2)}`
}

/** What to tell the user about a deleted session whose text is still on disk. A wipe that is under way is no news. */
export const wipeWarning = (pending?: PendingWipe) => (pending?.code === 'wiping' ? undefined : pending?.message)

/** What each answer to "Do you trust this folder?" means. Not every agent can be kept from loading a folder's settings. */
export const TRUST_MEANS = {
  yes: 'Its hooks and settings apply. They can run commands as you.',
  no: 'Its hooks and settings stay off. Some agents then refuse to start.',
}
