import { AlarmClock, RotateCw } from 'lucide-preact'
import { momentOf } from '../../../lib/display/queue.ts'
import { t } from '../../../lib/i18n/index.ts'
import { blockedUntil } from '../../../lib/usage-limit.ts'
import { randomId, type Conversation, type ConversationView, type SendOptions } from '../../client/index.ts'
import { attachmentRefs } from '../../client/outgoing.ts'
import { useAction, useNow } from '../ui/async.ts'
import { Failure } from '../ui/states.tsx'
import { CONTINUE_PREFIX } from './take-back.ts'

// untranslated: it is for the agent
const CONTINUE = 'Continue where you left off.'

function continueLabel(at: number) {
  const { date, time } = momentOf(at)
  return date ? t('Continue at {time} on {date}', { date, time }) : t('Continue at {time}', { time })
}

interface RetryProps {
  conversation: Conversation
  view: ConversationView
  /** The `pos` of the turn's end. */
  endedAt: number
}

/** Under a turn that failed. Neither choice goes back: what the turn did stays, and the agent remembers it. */
export default function Retry({ conversation, view, endedAt }: RetryProps) {
  const { session, head, queue } = view
  const { busy, error, run } = useAction()
  const resetsAt = blockedUntil(session?.usage?.limit, useNow(10_000))
  const continues = queue.find(({ event }) => event.id.startsWith(CONTINUE_PREFIX))?.event

  /** Devices that show the same failure give the message the same id, so it goes once. */
  function sendOnce(prefix: string, text: string, options: SendOptions) {
    const send = (id: string) => conversation.send(text, { ...options, id: prefix + id })
    // Any other refusal stays in the outbox, where it shows why.
    send(`${conversation.id}:${head}`)
      .catch(({ code }: { code?: string }) => (code === 'message_cancelled' ? send(randomId()) : undefined))
      .catch(() => {})
  }

  async function retry() {
    const prompt = await conversation.promptOf(endedAt)
    const attachments = prompt?.attachments && attachmentRefs(prompt.attachments)
    if (continues) conversation.cancel(continues.id).catch(() => {})
    sendOnce('retry:', prompt?.text ?? CONTINUE, { attachments })
  }
  return (
    <div class="retry">
      {resetsAt && !continues && !queue.some(({ event }) => event.sendAt === resetsAt) && (
        <button class="button primary" onClick={() => sendOnce(CONTINUE_PREFIX, CONTINUE, { at: resetsAt })}>
          <AlarmClock /> {continueLabel(resetsAt)}
        </button>
      )}
      <button class="button" disabled={busy} onClick={() => run(retry)}>
        <RotateCw /> {t('Retry')}
      </button>
      <Failure message={error} />
    </div>
  )
}
