import { t } from '../../../lib/i18n/index.ts'
import { groupBy } from '../group-by.ts'
import { titleOf } from '../../../lib/display/session.ts'
import type { Outgoing } from '../../client/index.ts'
import type { Server } from '../server.ts'
import { Sheet } from '../ui/sheet.tsx'
import { Refusal } from './refusal.tsx'

interface Refused {
  server: Server
  entry: Outgoing
}

function SessionLink({ server, entry: { sessionId, problem, creates }, onClose }: Refused & { onClose: () => void }) {
  if (problem?.code === 'session_not_found') return <p class="section-title">{t('A deleted session')}</p>
  const session = server.session(sessionId)
  return (
    <a class="section-title" href={server.link(`/s/${sessionId}`)} onClick={onClose}>
      {session ? titleOf(session) : creates ? t('A new session') : t('Open the session')}
    </a>
  )
}

export default function RefusalsSheet({ refused, onClose }: { refused: Refused[]; onClose: () => void }) {
  const bySession = groupBy(refused, ({ server, entry }) => server.link(`/s/${entry.sessionId}`))
  return (
    <Sheet title={t('Not sent')} onClose={onClose}>
      {[...bySession].map(([link, group]) => (
        <div key={link} class="stack">
          <SessionLink {...group.at(-1)!} onClose={onClose} />
          {group.map((each) => (
            <Refusal key={each.entry.id} {...each} />
          ))}
        </div>
      ))}
    </Sheet>
  )
}
