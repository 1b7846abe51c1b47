import type { PendingWipe, Session, Usage } from '../../schemas/index.ts'
import { t } from '../i18n/index.ts'
import { serverText } from '../i18n/server-words.ts'
import { dollars } from './format.ts'

export const titleOf = ({ title }: Pick<Session, 'title'>) => title || t('New session')

/** A worktree counts as the folder that it was made from. */
export const folderOf = ({ repository, cwd }: Session) => repository ?? cwd

export const contextShare = ({ contextTokens, contextLimit }: Usage) =>
  contextTokens && contextLimit ? `${Math.ceil((100 * contextTokens) / contextLimit)}%` : undefined

export function cost({ costUsd }: Usage) {
  if (!costUsd) return undefined
  return costUsd < 0.01 ? `<${dollars(0.01)}` : dollars(costUsd)
}

/** What to tell the user about a deleted session whose text is still on disk. A wipe that is under way is no news. */
export const wipeWarning = (pending?: PendingWipe) =>
  pending && pending.code !== 'wiping' ? serverText(pending.message, pending.code) : undefined

/** What each answer to "Do you trust this folder?" means. Not every agent can be kept from loading a folder's settings. */
export const TRUST_MEANS = {
  get yes() {
    return t('Its hooks and settings apply. They can run commands as you.')
  },
  get no() {
    return t('Its hooks and settings stay off. Some agents then refuse to start.')
  },
}
