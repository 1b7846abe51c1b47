import { Clock } from 'lucide-preact'
import type { ConversationView, Outgoing } from '../../client/index.ts'
import { delayOf } from '../../display/commands.ts'
import type { Server } from '../server.ts'
import { useAfter } from '../ui/async.ts'
import { Refusal } from './refusal.tsx'

/** A command that is acknowledged sooner than this never shows as waiting. */
export const SLOW_MS = 600

function Delay({ entry }: { entry: Outgoing }) {
  const text = delayOf(entry)
  if (!useAfter(!!text, SLOW_MS)) return null
  return (
    <div class="callout warning" role="status">
      <Clock />
      <p>{text}</p>
    </div>
  )
}

/** A session's commands, other than messages, that wait or were refused. */
export const CommandNotices = ({ server, view }: { server: Server; view: ConversationView }) => (
  <div class="command-notices">
    {view.refused.map((entry) => (
      <Refusal key={entry.id} server={server} entry={entry} editable />
    ))}
    {view.commands.map((entry) => (
      <Delay key={entry.id} entry={entry} />
    ))}
  </div>
)
