import { TriangleAlert, Undo2 } from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import { sentences } from '../../../lib/display/format.ts'
import { rewindWarnings } from '../../../lib/display/rewinds.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { EventOf, Item, RewoundItem } from '../../client/index.ts'
import { Fold } from '../ui/fold.tsx'
import { viewOf } from '../ui/store.ts'
import type { ChatContext } from './context.ts'
import { MissingSteps } from './steps.tsx'

function summaryOf(event: EventOf<'rewound'>, takesBack: boolean, { readOnly }: ChatContext) {
  const { files, conversation, checkpoint, paths, by } = event
  const restored = checkpoint?.files ?? paths?.length ?? 0
  const parts = [
    takesBack ? t('Brought back') : !conversation && t('Conversation kept'),
    !files
      ? t('Files kept')
      : restored > 0
        ? t('{restored, plural, one {# file restored} other {# files restored}}', { restored })
        : // The viewer of a shared link is not sent the files.
          !readOnly && t('No files changed'),
    by,
  ]
  return parts.filter(Boolean).join(' · ')
}

/** Rewinds that take each other back take turns: undo, bring back, undo. `to` is the target of the one before. */
function undoesAnUndo(chat: ChatContext, to: number): boolean {
  const target = chat.conversation.view.events.findLast(({ pos }) => pos === to)
  return target?.type !== 'rewound' || !undoesAnUndo(chat, target.to)
}

/** What a rewind leaves behind it is not worth a fold when that rewind is taken back. */
const isTrace = (item: Item) =>
  item.kind === 'rewound' || (item.kind === 'notice' && item.event.code === 'started_afresh')

/** Fetches the steps of the abandoned turns, one gap after another. */
function Missing({ chat, item: { to, pos } }: { chat: ChatContext; item: RewoundItem }) {
  const gap = viewOf(chat.conversation).gaps.find(({ from }) => from >= to && from < pos)
  return gap ? <MissingSteps key={gap.from} chat={chat} gap={gap} /> : null
}

/** A rewind: the turns that it abandoned, folded away, and what it did to the files. `children` draws those turns. */
export default function Rewound({
  chat,
  item,
  children,
}: {
  chat: ChatContext
  item: RewoundItem
  children: ComponentChildren
}) {
  const { pos, to, event } = item
  const [first] = item.children
  const takesBack = first?.kind === 'rewound' && first.pos === to && undoesAnUndo(chat, first.to)
  const messages = item.children.flatMap((child) => (child.kind === 'user_message' ? child.event.text : []))
  const turns = item.children.filter(({ kind }) => kind === 'turn_end').length
  // Until its start is loaded, there may be more.
  const whole = event && first && first.pos <= to + 1
  const warnings = event ? rewindWarnings(event) : []
  const summary = (
    <>
      <Undo2 />
      <b>
        {whole && turns > 0 ? t('{turns, plural, one {# turn undone} other {# turns undone}}', { turns }) : t('Undone')}
      </b>
      <span class="clip">{messages[0]}</span>
    </>
  )
  const folds = !item.children.every(isTrace)
  return (
    <section class="rewound" aria-label={t('Undo')}>
      {folds && (
        <Fold summary={summary} open={chat.unfolded?.has(pos)}>
          <Missing chat={chat} item={item} />
          {children}
        </Fold>
      )}
      <footer>
        <p>{event && summaryOf(event, takesBack, chat)}</p>
        {chat.openActions && (
          <button
            class="link"
            onClick={() => chat.openActions?.(event ?? { type: 'rewound', pos, files: true, conversation: true })}
          >
            {takesBack && !folds ? t('Undo again') : t('Bring back')}
          </button>
        )}
      </footer>
      {warnings.length > 0 && (
        <div class="callout warning">
          <TriangleAlert />
          <p>{sentences(...warnings)}</p>
        </div>
      )}
    </section>
  )
}
