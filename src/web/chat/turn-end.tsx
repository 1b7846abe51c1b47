import { FileDiff, Undo2 } from 'lucide-preact'
import { t } from '../../../lib/i18n/index.ts'
import { timeOf } from '../../../lib/turns.ts'
import type { EventOf, Item } from '../../client/index.ts'
import { errorText } from '../language/errors.ts'
import { changesLink } from '../review/link.ts'
import { Counts } from '../text/diff.tsx'
import { CopyButton, IconButton } from '../ui/buttons.tsx'
import type { ChatContext, TurnPoint } from './context.ts'
import { Time } from './time.tsx'

export function ActionsButton({ chat: { openActions }, point }: { chat: ChatContext; point: TurnPoint }) {
  if (!openActions || point.parent !== undefined) return null
  const label = point.type === 'turn_end' ? t('Go back or branch from this turn') : t('Go back or branch from here')
  return <IconButton class="small turn-actions" icon={Undo2} label={label} onClick={() => openActions(point)} />
}

interface TurnEndProps {
  chat: ChatContext
  event: EventOf<'turn_end'>
  previous?: Item
  /** Nothing follows it. What holds for the whole folder is said only there. */
  last: boolean
  answer?: string
}

function TurnChanges({ chat, event: { pos, checkpoint = {} }, last }: TurnEndProps) {
  const { problem, files, added = 0, removed = 0 } = checkpoint
  if (chat.readOnly) return null
  if (problem?.code === 'no_checkpoints') return last ? <p>{errorText(problem)}</p> : null
  // A notice beside it says why.
  if (problem) return <p class="failed">{t('Checkpoint failed')}</p>
  if (!files) return null
  return (
    <a class="turn-changes" href={changesLink(chat.server, chat.conversation.id, pos)}>
      <FileDiff /> {t('{files, plural, one {# file} other {# files}}', { files })}{' '}
      <Counts added={added} removed={removed} />
    </a>
  )
}

/** How a turn ended if that needs saying, what it changed, and the way back. */
export function TurnEnd(props: TurnEndProps) {
  const { chat, event, previous, answer } = props
  const explained = previous?.kind === 'notice' && previous.event.level === 'error'
  return (
    <>
      {event.reason === 'interrupted' && <p class="aside">{t('state::Stopped')}</p>}
      {event.reason === 'error' && !explained && <p class="aside">{t('The turn failed')}</p>}
      <div class="turn-end">
        <TurnChanges {...props} />
        {answer && <CopyButton text={answer} label={t('Copy the answer')} />}
        <ActionsButton chat={chat} point={event} />
        <Time at={timeOf(event)} />
      </div>
    </>
  )
}
