import { CircleAlert } from 'lucide-preact'
import { useEffect, useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import { hashPath } from '../location.ts'
import { servers } from '../servers.ts'
import { lazy } from '../ui/lazy.tsx'
import { viewOf } from '../ui/store.ts'

const RefusalsSheet = lazy(() => import('./refusals-sheet.tsx'))

/** Leads to what was refused in any session, even a deleted one. The conversation on screen shows its own. */
export function RefusalsBanner() {
  const all = servers.value
  const [open, setOpen] = useState(false)
  const [onScreen] = `#${hashPath.value}`.split('?')
  const refused = all.flatMap((server) =>
    viewOf(server.client).refused.flatMap((entry) =>
      server.link(`/s/${entry.sessionId}`) === onScreen ? [] : { server, entry },
    ),
  )
  const none = refused.length === 0
  useEffect(() => setOpen(false), [none])
  if (none) return null
  const messages = refused.filter(({ entry }) => entry.command.type === 'send').length
  const others = refused.length - messages
  const parts = [
    messages && t('{count, plural, one {# message} other {# messages}} not sent', { count: messages }),
    others && t('{count, plural, one {# action} other {# actions}} refused', { count: others }),
  ]
  return (
    <>
      <aside class="banner" aria-label={t('Not sent')}>
        <CircleAlert />
        <span role="status">{parts.filter(Boolean).join(' · ')}</span>
        <button class="link" onClick={() => setOpen(true)}>
          {t('Show')}
        </button>
      </aside>
      {open && <RefusalsSheet refused={refused} onClose={() => setOpen(false)} />}
    </>
  )
}
