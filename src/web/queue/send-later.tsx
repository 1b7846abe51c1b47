import { useState } from 'preact/hooks'
import { dateTime, timeOfDay } from '../../../lib/display/format.ts'
import { momentOf } from '../../../lib/display/queue.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { UsageLimit } from '../../client/index.ts'
import { useAction } from '../ui/async.ts'
import { Sheet } from '../ui/sheet.tsx'
import { Failure } from '../ui/states.tsx'
import { fieldValueOf, futureTime, TimeField } from './time-field.tsx'

const HOUR_MS = 60 * 60_000
const MORNING = 9

function suggestions(limit: UsageLimit | undefined) {
  const now = Date.now()
  const tomorrow = new Date()
  tomorrow.setDate(tomorrow.getDate() + 1)
  return [
    { label: t('When the limit resets'), at: limit?.resetsAt ?? 0 },
    { label: t('In an hour'), at: now + HOUR_MS },
    { label: t('Tomorrow morning'), at: tomorrow.setHours(MORNING, 0, 0, 0) },
  ].filter(({ at }) => at > now)
}

interface SendLaterProps {
  limit?: UsageLimit
  onPick: (at: number) => void
  onClose: () => void
}

export default function SendLater({ limit, onPick, onClose }: SendLaterProps) {
  const [value, setValue] = useState(() => fieldValueOf(Date.now() + 2 * HOUR_MS))
  const { error, submit } = useAction()
  return (
    <Sheet title={t('Send later')} onClose={onClose}>
      <p class="muted">{t('Once the server has the message, it sends it even if this page is closed.')}</p>
      <div class="group">
        {suggestions(limit).map(({ label, at }) => (
          <button class="row" onClick={() => onPick(at)}>
            <span class="row-text">{label}</span>
            <span class="muted">{momentOf(at).date ? dateTime(at) : timeOfDay(at)}</span>
          </button>
        ))}
      </div>
      <form class="stack" onSubmit={submit(async () => onPick(futureTime(value)))}>
        <TimeField label={t('Another time')} value={value} onInput={setValue} />
        <Failure message={error} />
        <button class="button primary">{t('Schedule')}</button>
      </form>
    </Sheet>
  )
}
