import { useState } from 'preact/hooks'
import { sentences, size } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { LoggedEvent } from '../../client/index.ts'
import { useSearchTarget } from '../search/search-target.ts'
import { useLoad } from '../ui/async.ts'
import { Failure, Loading } from '../ui/states.tsx'
import type { ChatContext } from './context.ts'

const FETCHED_UNASKED = 256_000
/** What a search found may be in the rest. */
const FETCHED_FOR_A_SEARCH = 4_000_000

/** Fetches the whole of a shortened event, unless that is over `maxBytes`. */
export function useFullEvent({ conversation }: ChatContext, event?: LoggedEvent, maxBytes = FETCHED_UNASKED) {
  const full = event?.full
  const wanted = full && !full.missing && full.bytes <= maxBytes
  return { wanted, ...useLoad(() => (wanted ? conversation.loadWhole(event) : undefined), [wanted, full?.blob]) }
}

/** Goes under a shortened event. It fetches the whole: at once if that is cheap, or else when asked. */
export function LoadFullEvent({ chat, event }: { chat: ChatContext; event?: LoggedEvent }) {
  const [asked, setAsked] = useState(false)
  const full = event?.full
  const cheap = useSearchTarget()?.pos === event?.pos ? FETCHED_FOR_A_SEARCH : FETCHED_UNASKED
  const whole = useFullEvent(chat, event, asked ? Infinity : cheap)
  if (!full) return null
  if (full.missing)
    return <Failure message={t("This is shortened. The rest is missing from the server's data folder.")} />
  if (whole.error) return <Failure message={sentences(t('This is shortened.'), whole.error)} retry={whole.reload} />
  if (whole.wanted) return <Loading label={t('Loading the rest')} />
  return (
    <button class="more rest" onClick={() => setAsked(true)}>
      {t('Shortened. Load all {size}', { size: size(full.bytes) })}
    </button>
  )
}
