import { MessageSquareOff } from 'lucide-preact'
import { useEffect } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import { Refusal } from '../outbox/refusal.tsx'
import type { Server } from '../server.ts'
import { CopyButton } from '../ui/buttons.tsx'
import { Screen } from '../ui/screen.tsx'
import { Empty } from '../ui/states.tsx'
import { viewOf } from '../ui/store.ts'
import { forgetReading } from './remembered.ts'

/** In place of a session that does not exist. What the user had written to it can still be had. */
export default function Gone({ server, id }: { server: Server; id: string }) {
  const refused = viewOf(server.client).refused.filter(({ sessionId }) => sessionId === id)
  const draft = server.draft(id).text.value
  useEffect(() => forgetReading(server.url, id), [])
  return (
    <Screen title={t('Session not found')}>
      <Empty icon={MessageSquareOff} title={t('This session is gone')}>
        <p>{t('It was deleted, or the link is wrong.')}</p>
      </Empty>
      {refused.map((entry) => (
        <Refusal key={entry.id} server={server} entry={entry} />
      ))}
      {draft && (
        <div class="refusal">
          <p class="refusal-cause">{t('You were writing this.')}</p>
          <p class="refusal-words" tabIndex={0}>
            {draft}
          </p>
          <div class="refusal-actions">
            <CopyButton text={draft} />
            <button class="link" onClick={() => server.draft(id).clear()}>
              {t('Discard')}
            </button>
          </div>
        </div>
      )}
    </Screen>
  )
}
