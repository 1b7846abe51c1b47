// Translates what the server says. A notice has its values beside its code. An error has only its code and its English,
// so the values are read back from that. English that fits no known message is shown as it is: no cause is ever lost.
import { parseMessage } from '../../../lib/i18n/formatjs.ts'
import { messageParts, translate } from '../../../lib/i18n/index.ts'
import { serverWords } from '../../../lib/i18n/server-words.ts'
import { reworded } from '../../../lib/notices.ts'
import { SERVER_MESSAGES } from './server-messages.ts'

/** Longer English quotes a program's output, and is not worth the matching. */
const MAX_LENGTH = 2000
/** A git action's error ends with git's own words, or with the files at fault, in brackets. */
const ADVICE_AND_QUOTE = /^(.+?\.) (\(.+\))$/s

/** The values with which `message` reads as `english`, if there are any. */
function valuesIn(english: string, message: string) {
  const pattern = parseMessage(message).map((part) => {
    const value = 'value' in part ? part.value : ''
    return part.type ? `(?<${value}>.+?)` : value.replace(/[^\w\s]/g, '\\$&')
  })
  return new RegExp(`^${pattern.join('')}$`, 's').exec(english)?.groups
}

function translateText(english: string, code?: string): string {
  if (english.length > MAX_LENGTH) return english
  const { choice, ...errors } = SERVER_MESSAGES
  for (const message of (code === 'choice'
    ? choice
    : code
      ? errors[code]
      : Object.values(errors).flatMap((each = []) => each)) ?? []) {
    if (message === english) return translate(message)
    const values = message.includes('{') && valuesIn(english, message)
    if (!values) continue
    // A cause within a message can be a message too.
    if (values.why) values.why = translateText(values.why)
    return messageParts(message, values).join('')
  }
  const [, advice, quoted] = ADVICE_AND_QUOTE.exec(english) ?? []
  return advice ? `${translateText(advice, code)} ${quoted}` : english
}

function translateNotice(notice: { code?: string; values?: object }) {
  try {
    return reworded(notice)
  } catch {
    // Another version of the server gave it other values.
    return undefined
  }
}

export const translateServerWords = () => Object.assign(serverWords, { text: translateText, notice: translateNotice })
