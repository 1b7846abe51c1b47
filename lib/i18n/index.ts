// The message function. A message is ICU text in English, and is its own key in the catalogues of `locales/`.
// The language is English unless the app, or `inLanguage`, has set another, so the command line and the server share this.
import type { Formats, Formatters } from 'intl-messageformat'
import { formatToParts, parseMessage } from './formatjs.ts'

export interface Language {
  /** For dates and numbers. It can name a region, as in `de-CH`. */
  locale: string
  messages: Record<string, string>
}

let current: Language = { locale: 'en', messages: {} }

export const locale = () => current.locale

export function setLanguage(language: Language) {
  current = language
}

/** Runs `word`, which must not be async, in another language. */
export function inLanguage<Result>(language: Language, word: () => Result) {
  const before = current
  current = language
  try {
    return word()
  } finally {
    current = before
  }
}

const made = new Map<string, unknown>()

/** Making a formatter takes far longer than using it. */
function once<Made>(key: string, make: () => Made) {
  if (!made.has(key)) made.set(key, make())
  return made.get(key) as Made
}

/** One of Intl's formatters, for the language in use. */
export const intl = <Options, Made>(Maker: new (locale: string, options?: Options) => Made, options?: Options) =>
  once(`${Maker.name} ${current.locale} ${JSON.stringify(options)}`, () => new Maker(current.locale, options))

const FORMATTERS: Formatters = {
  getNumberFormat: (_, options) => intl(Intl.NumberFormat, options as Intl.NumberFormatOptions),
  getDateTimeFormat: (_, options) => intl(Intl.DateTimeFormat, options),
  getPluralRules: (_, options) => intl(Intl.PluralRules, options),
}
const NO_STYLES: Formats = { number: {}, date: {}, time: {} }

/** A short word can start with what it means, as in `state::Open`, so that each meaning has its own translation. */
export const translate = (message: string) => current.messages[message] ?? message.replace(/^[a-z ]+::/, '')

/** A message's text, and whatever else its values put in it. */
export function messageParts<Part>(message: string, values: Record<string, unknown>) {
  const text = translate(message)
  const parsed = once(text, () => parseMessage(text))
  const given = values as Record<string, Part>
  return formatToParts<Part>(parsed, current.locale, FORMATTERS, NO_STYLES, given).map(({ value }) => value)
}

/** `message` must be a literal, and the call must be in a function: no language is loaded yet when modules are. */
export const t = (message: string, values?: Record<string, string | number | boolean | undefined>) =>
  values ? messageParts<string>(message, values).join('') : translate(message)

/** Marks a message that is kept as data, and translated later. */
export const msg = (message: string) => message
