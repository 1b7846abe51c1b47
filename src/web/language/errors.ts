import { serverText } from '../../../lib/i18n/server-words.ts'
import { messageOf } from '../../../lib/text.ts'
import { isRecord } from '../../../lib/tool-input.ts'

/** What to show of a thrown error, or of a problem that the server reports. Nothing for none. */
export function errorText(error: object): string
export function errorText(error: unknown): string | undefined
export function errorText(error: unknown) {
  if (error === undefined || error === null) return undefined
  if (!isRecord(error) || typeof error.message !== 'string') return messageOf(error)
  return serverText(error.message, typeof error.code === 'string' ? error.code : undefined)
}
