import type { Conversation, ConversationView } from '../../client/index.ts'
import { lazy } from '../ui/lazy.tsx'

const Retry = lazy(() => import('./retry.tsx'))

/** The ways on, while the last turn is one that failed and nothing else is under way. */
export function FailedTurn({ conversation, view }: { conversation: Conversation; view: ConversationView }) {
  const { session, items, running, outbox } = view
  // From the log, since a session of an earlier version has no `outcome`.
  const last = items.findLast(({ kind }) => kind === 'turn_end' || kind === 'user_message')
  const failed = last?.kind === 'turn_end' && (last.event.reason === 'error' || session?.agentLost)
  if (!failed || running || outbox.length > 0 || session?.openInTerminal) return null
  return <Retry conversation={conversation} view={view} endedAt={last.pos} />
}
