import type { Outgoing } from '../../client/index.ts'
import { titleOf } from '../../display/session.ts'
import type { Server } from '../server.ts'
import { Sheet } from '../ui/sheet.tsx'
import { Refusal } from './refusal.tsx'

export interface Refused {
  server: Server
  entry: Outgoing
}

function SessionLink({ server, entry: { sessionId, problem }, onClose }: Refused & { onClose: () => void }) {
  if (problem?.code === 'session_not_found') return <p class="section-title">A deleted session</p>
  const session = server.sessions.view.sessions.find(({ id }) => id === sessionId)
  return (
    <a class="section-title" href={server.link(`/s/${sessionId}`)} onClick={onClose}>
      {session ? titleOf(session) : 'Open the session'}
    </a>
  )
}

export default function RefusalsSheet({ refused, onClose }: { refused: Refused[]; onClose: () => void }) {
  return (
    <Sheet title="Not sent" onClose={onClose}>
      {refused.map((each) => (
        <div key={each.entry.id} class="stack">
          <SessionLink {...each} onClose={onClose} />
          <Refusal {...each} />
        </div>
      ))}
    </Sheet>
  )
}
