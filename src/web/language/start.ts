import { setLanguage } from '../../../lib/i18n/index.ts'
import { languageOf, type LanguageTag } from '../../../lib/i18n/languages.ts'
import { appStore } from '../servers.ts'
import type { ToWorker } from '../worker/messages.ts'

/** What the user chose in Settings. Without a choice, the browser's languages decide. */
export const chosenLanguage = () => appStore.get<LanguageTag>('language')

const wanted = [chosenLanguage() ?? '', ...navigator.languages]

/** It holds until the page is loaded again. */
export const language = wanted.map(languageOf).find(Boolean) ?? 'en'

function keepLanguageOffline() {
  const tell = ({ active }: ServiceWorkerRegistration) => active?.postMessage({ language } satisfies ToWorker)
  const whenReady = () => void navigator.serviceWorker.ready.then(tell)
  navigator.serviceWorker.addEventListener('controllerchange', whenReady)
  whenReady()
}

/** Calls `show` once the language is there: at once for English, and in English if it cannot be fetched. */
export function startLanguage(show: () => void) {
  if ('serviceWorker' in navigator) keepLanguageOffline()
  // The browser's own variant, such as de-CH or en-GB, says how to write dates and numbers.
  const locale = navigator.languages.find((each) => languageOf(each) === language) ?? language
  if (language === 'en') {
    setLanguage({ locale, messages: {} })
    return show()
  }
  Promise.all([import(`../../../lib/i18n/locales/${language}.json`), import('./server-text.ts')])
    .then(([catalogue, { translateServerWords }]) => {
      setLanguage({ locale, messages: catalogue.default })
      translateServerWords()
      document.documentElement.lang = language
    })
    .catch(console.warn)
    .finally(show)
}
