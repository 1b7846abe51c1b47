import type { Conversation, ConversationView } from '../../client/index.ts'
import { activityOf } from '../sessions/session-row.tsx'
import { inBackground, Tasks } from './tasks.tsx'

/** What the agent is doing. Screen readers hear this line, and not every word that streams. */
export function Activity({ conversation, view }: { conversation: Conversation; view: ConversationView }) {
  const { session, running, stopping, approvals, connection } = view
  const turn = stopping ? 'Stopping' : running && !approvals.length && (session ? activityOf(session) : 'Working')
  const offline = connection === 'offline'
  const { background = 0, tasks: named } = session ?? {}
  const tasks = offline ? undefined : named
  const doing = [turn, background && !tasks && inBackground(background)].filter(Boolean).join(' · ')
  return (
    <>
      <div role="status">
        {doing && (
          <p class="activity">
            {!offline && <span class="dot" />}
            {offline ? (stopping ? 'Stops when the server is back' : 'It was working when last seen') : doing}
          </p>
        )}
        {approvals.length > 0 && <span class="unseen">The agent needs your answer.</span>}
      </div>
      {tasks && <Tasks conversation={conversation} total={background} tasks={tasks} commands={view.commands} />}
    </>
  )
}
