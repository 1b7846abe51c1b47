import { Ban, CircleCheck, CircleSlash } from 'lucide-preact'
import { useMemo } from 'preact/hooks'
import { isSetup, outcomeOf, takesDenialReason } from '../../../lib/display/requests.ts'
import { safeText } from '../../../lib/safe-text.ts'
import { toolOf } from '../../../lib/tool-input.ts'
import type { ApprovalItem, EventOf, QuestionInput } from '../../client/index.ts'
import type { ChatContext } from '../chat/context.ts'
import { LoadFullEvent } from '../chat/load-full-event.tsx'
import { Output } from '../text/code.tsx'
import { useAction } from '../ui/async.ts'
import { Fold } from '../ui/fold.tsx'
import { Failure, Loading } from '../ui/states.tsx'
import { toast } from '../ui/toasts.tsx'
import { Decision } from './decision.tsx'
import { useQuestions } from './questions.tsx'
import { Subject } from './tool.tsx'
import { describeTool } from './tools.tsx'

const useToolDescription = ({ cwd }: ChatContext, event: EventOf<'approval_request'>) =>
  useMemo(() => describeTool(toolOf(event), event.input, cwd, !!event.full), [event, cwd])

function Why({ event }: { event: EventOf<'approval_request'> }) {
  if (!event.reason) return null
  return isSetup(event) ? <Output text={event.reason} failed /> : <p class="reason">{safeText(event.reason)}</p>
}

export function OpenApproval({ chat, item }: { chat: ChatContext; item: ApprovalItem }) {
  const { event, answerable, answering } = item
  const tool = useToolDescription(chat, event)
  const asks = event.kind === 'question'
  const { fields, answers } = useQuestions(asks && !event.full ? (event.input as QuestionInput).questions : [])
  const sending = useAction()
  const heading = asks
    ? event.name === 'Form'
      ? 'Fill in this form'
      : 'The agent asks'
    : isSetup(event)
      ? 'The set-up failed'
      : (tool.question ?? `Use ${tool.label}?`)
  const reasonPrompt = event.kind === 'plan' ? 'What should change? (optional)' : 'Tell the agent why (optional)'

  /** Moves a half-typed reason to the message box if the request was settled elsewhere, so that it is not lost. */
  function keepReason(words: string) {
    const { id, view } = chat.conversation
    if (view.approvals.some(({ key }) => key === item.key)) return
    chat.server.draft(id).append(words)
    toast({ text: 'The request was settled before you answered. Your words are in the message box.' })
  }

  function decide(optionId: string, message?: string) {
    const denies = event.options.some(({ id, effect }) => id === optionId && effect === 'deny')
    // The buttons are about to be disabled, which would drop the keyboard's focus.
    document.querySelector<HTMLElement>('.transcript')?.focus({ preventScroll: true })
    sending.run(() => chat.conversation.answer(event.id, optionId, denies || !asks ? { message } : { answers }))
  }
  return (
    <section class="approval" data-approval={event.id} aria-label={heading} tabIndex={-1}>
      <header>
        <tool.icon />
        <h2>{heading}</h2>
        {event.parent && <span class="badge attention">Subagent</span>}
      </header>
      <div class={asks ? 'approval-body stack loose' : 'approval-body stack'}>
        <Why event={event} />
        {asks ? fields : tool.body}
        <LoadFullEvent chat={chat} event={event} />
        <div class="stack decision">
          <Failure message={sending.error} />
          <Decision
            options={event.options}
            canAllow={answerable && !event.full && !!answers}
            canDeny={answerable}
            reasonPrompt={takesDenialReason(event) ? reasonPrompt : undefined}
            onDecide={decide}
            onUnsent={keepReason}
          />
          {!answerable && <Loading label={answering ? 'Sending your answer' : 'Waiting for the server'} />}
        </div>
      </div>
    </section>
  )
}

export function SettledApproval({
  chat,
  item,
  underCall,
}: {
  chat: ChatContext
  item: ApprovalItem
  underCall: boolean
}) {
  const { event, state, stamp } = item
  const tool = useToolDescription(chat, event)
  const Icon = state === 'allowed' ? CircleCheck : state === 'denied' ? Ban : CircleSlash
  const summary = (
    <>
      <Icon />
      <span class="outcome clip">
        {outcomeOf(item)}
        {stamp?.by && ` by ${stamp.by}`}
      </span>
      {!underCall && <Subject tool={tool} />}
    </>
  )
  return (
    <Fold class={`settled ${state}`} summary={summary}>
      <Why event={event} />
      {tool.body}
      <LoadFullEvent chat={chat} event={event} />
    </Fold>
  )
}
