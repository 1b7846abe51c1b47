import { SLOW_MS, useAfter } from '../ui/async.ts'
import { Clock } from 'lucide-preact'
import { delayOf } from '../../../lib/display/commands.ts'
import type { Controls, ConversationView, Outgoing } from '../../client/index.ts'
import type { Server } from '../server.ts'
import { Refusal } from './refusal.tsx'

function Delay({ entry, controls }: { entry: Outgoing; controls?: Controls }) {
  const text = delayOf(entry, controls)
  if (!useAfter(!!text, SLOW_MS)) return null
  return (
    <div class="callout warning" role="status">
      <Clock />
      <p>{text}</p>
    </div>
  )
}

/** The line of activity already says that an offline Stop waits. */
const isAnnounced = ({ command, problem }: Outgoing, { stopping, connection }: ConversationView) =>
  !problem && command.type === 'interrupt' && stopping && connection === 'offline'

/** A session's commands, other than messages, that wait or were refused. */
export const CommandNotices = ({
  server,
  view,
  controls,
}: {
  server: Server
  view: ConversationView
  controls?: Controls
}) => (
  <div class="command-notices">
    {view.refused.map((entry) => (
      <Refusal key={entry.id} server={server} entry={entry} editable />
    ))}
    {view.commands
      .filter((entry) => !isAnnounced(entry, view))
      .map((entry) => (
        <Delay key={entry.id} entry={entry} controls={controls} />
      ))}
  </div>
)
