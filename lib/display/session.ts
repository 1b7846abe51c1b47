import type { Session, Usage } from '../../schemas/index.ts'

export const titleOf = ({ title }: Pick<Session, 'title'>) => title || 'New session'

/** A worktree counts as the folder that it was made from. */
export const folderOf = ({ repository, cwd }: Session) => repository ?? cwd

export const contextShare = ({ contextTokens, contextLimit }: Usage) =>
  contextTokens && contextLimit ? `${Math.ceil((100 * contextTokens) / contextLimit)}%` : undefined

export function cost({ costUsd }: Usage) {
  if (!costUsd) return undefined
  return costUsd < 0.01 ? '<$0.01' : `$${costUsd.toFixed(2)}`
}
