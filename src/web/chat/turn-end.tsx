import { FileDiff, Undo2 } from 'lucide-preact'
import { count } from '../../../lib/display/format.ts'
import type { EventOf, Item } from '../../client/index.ts'
import { changesLink } from '../review/link.ts'
import { Counts } from '../text/diff.tsx'
import { IconButton } from '../ui/buttons.tsx'
import type { ChatContext, TurnPoint } from './context.ts'

export function ActionsButton({ chat: { openActions }, point }: { chat: ChatContext; point: TurnPoint }) {
  if (!openActions || point.parent !== undefined) return null
  const label = point.type === 'turn_end' ? 'Go back or branch from this turn' : 'Go back or branch from here'
  return <IconButton class="turn-actions" icon={Undo2} label={label} onClick={() => openActions(point)} />
}

interface TurnEndProps {
  chat: ChatContext
  event: EventOf<'turn_end'>
  previous?: Item
  /** Nothing follows it. What holds for the whole folder is said only there. */
  last: boolean
}

function TurnChanges({ chat, event: { pos, checkpoint = {} }, last }: TurnEndProps) {
  const { problem, files, added = 0, removed = 0 } = checkpoint
  if (problem?.code === 'no_checkpoints') return last ? <p>{problem.message}</p> : null
  // A notice beside it says why.
  if (problem) return <p class="failed">Checkpoint failed</p>
  if (!files) return null
  return (
    <a class="turn-changes" href={changesLink(chat.server, chat.conversation.id, pos)}>
      <FileDiff /> {count(files, 'file')} <Counts added={added} removed={removed} />
    </a>
  )
}

/** How a turn ended if that needs saying, what it changed, and the way back. */
export function TurnEnd(props: TurnEndProps) {
  const { chat, event, previous } = props
  const explained = previous?.kind === 'notice' && previous.event.level === 'error'
  return (
    <>
      {event.reason === 'interrupted' && <p class="aside">Stopped</p>}
      {event.reason === 'error' && !explained && <p class="aside">The turn failed</p>}
      <div class="turn-end">
        <TurnChanges {...props} />
        <ActionsButton chat={chat} point={event} />
      </div>
    </>
  )
}
