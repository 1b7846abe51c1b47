import type { ConversationView } from '../../client/index.ts'
import { count } from '../../display/format.ts'
import { activityOf } from '../sessions/session-row.tsx'

/** What the agent is doing. Screen readers hear this line, and not every word that streams. */
export function Activity({ view }: { view: ConversationView }) {
  const { session, running, stopping, approvals, connection } = view
  const turn = stopping ? 'Stopping' : running && !approvals.length && (session ? activityOf(session) : 'Working')
  const background = session?.background && `${count(session.background, 'task')} in the background`
  const doing = [turn, background].filter(Boolean).join(' · ')
  const offline = connection === 'offline'
  return (
    <div role="status">
      {doing && (
        <p class="activity">
          {!offline && <span class="dot" />}
          {offline ? (stopping ? 'Stops when the server is back' : 'It was working when last seen') : doing}
        </p>
      )}
      {approvals.length > 0 && <span class="unseen">The agent needs your answer.</span>}
    </div>
  )
}
