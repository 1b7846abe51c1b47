import { readFile } from 'node:fs/promises'
import { inLanguage, type Language } from '../../lib/i18n/index.ts'
import { languageOf } from '../../lib/i18n/languages.ts'

const loaded = new Map<string, Language>()

/** Runs `word` in a device's language, or in English if there is no such catalogue. */
export async function wordedIn<Result>(locale: string | undefined, word: () => Result) {
  const tag = locale && languageOf(locale)
  if (!tag || tag === 'en') return word()
  if (!loaded.has(tag)) {
    const file = new URL(import.meta.resolve(`#lib/i18n/locales/${tag}.json`))
    loaded.set(tag, { locale: tag, messages: JSON.parse(await readFile(file, 'utf8')) })
  }
  return inLanguage(loaded.get(tag)!, word)
}
