import type { Usage } from '../../client/index.ts'

export const contextShare = ({ contextTokens, contextLimit }: Usage) =>
  contextTokens && contextLimit ? `${Math.ceil((100 * contextTokens) / contextLimit)}%` : undefined

export function cost({ costUsd }: Usage) {
  if (!costUsd) return undefined
  return costUsd < 0.01 ? '<$0.01' : `$${costUsd.toFixed(2)}`
}
