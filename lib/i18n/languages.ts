/** The app's languages, each by its own name. All but English have a catalogue in `locales/`. */
export const LANGUAGES = {
  en: 'English',
  de: 'Deutsch',
  ko: '한국어',
  ja: '日本語',
  'zh-Hant': '繁體中文',
  'zh-Hans': '简体中文',
}

export type LanguageTag = keyof typeof LANGUAGES

/** The language that serves a locale, if any does. Chinese goes by its script, which a region such as TW or HK implies. */
export function languageOf(locale: string) {
  try {
    const { language, script } = new Intl.Locale(locale).maximize()
    return [language, `${language}-${script}`].find((tag): tag is LanguageTag => Object.hasOwn(LANGUAGES, tag))
  } catch {
    return undefined
  }
}
