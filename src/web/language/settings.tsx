import { t } from '../../../lib/i18n/index.ts'
import { LANGUAGES, type LanguageTag } from '../../../lib/i18n/languages.ts'
import type { ScreenProps } from '../server.ts'
import { appStore } from '../servers.ts'
import { Choices } from '../ui/choices.tsx'
import { rich } from '../ui/rich.tsx'
import { Screen } from '../ui/screen.tsx'
import { chosenLanguage, language } from './start.ts'

const BROWSER = 'browser'

/** Drafts and unsent messages are stored, so a reload loses nothing. */
function choose(id: string) {
  appStore.set('language', id === BROWSER ? undefined : (id as LanguageTag))
  location.reload()
}

export default function LanguageSettings({ server }: ScreenProps) {
  const names = Object.entries(LANGUAGES).map(([id, label]) => ({ id, label, lang: id }))
  const file = language === 'en' ? 'lib/i18n/locales' : `lib/i18n/locales/${language}.json`
  return (
    <Screen title={t('Language')} back={server.link('/settings')}>
      <Choices
        legend={t('For the app and its notifications on this device')}
        choices={[{ id: BROWSER, label: t('Same as the browser') }, ...names]}
        chosen={[chosenLanguage() ?? BROWSER]}
        onPick={choose}
      />
      <p class="muted">
        {rich(
          'The translations were made by a language model, and may have mistakes. To correct one, edit <code>{file}</code> in Holdfast’s source and send a pull request.',
          { file },
        )}
      </p>
    </Screen>
  )
}
