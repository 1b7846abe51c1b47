import { Eye, Link2 } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { number } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { SessionProps } from '../sessions/menu.tsx'
import { lazy } from '../ui/lazy.tsx'
import { useShares } from './use-shares.ts'
import './sharing.css'

const ShareSheet = lazy(() => import('./share-sheet.tsx'))

/** In a conversation's bar for as long as it is shared, with how many are watching. */
export default function SharedButton({ server, session }: Omit<SessionProps, 'onClose'>) {
  const [open, setOpen] = useState(false)
  const shares = useShares(server, session.id).value?.shares ?? []
  const count = shares.flatMap(({ viewers }) => viewers).length
  const label = count > 0 ? t('Shared: {count, number} watching', { count }) : t('Shared: nobody is watching')
  return (
    <>
      {shares.length > 0 && (
        <button class="icon-button shared-button" aria-label={label} title={label} onClick={() => setOpen(true)}>
          {count > 0 ? <Eye /> : <Link2 />}
          {count > 0 && <span>{number(count)}</span>}
        </button>
      )}
      {open && <ShareSheet server={server} session={session} onClose={() => setOpen(false)} />}
    </>
  )
}
