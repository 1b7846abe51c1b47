import { Ban, CircleCheck, CircleSlash } from 'lucide-preact'
import { useMemo, useRef } from 'preact/hooks'
import { isSetup, outcomeOf, takesDenialReason } from '../../../lib/display/requests.ts'
import { t } from '../../../lib/i18n/index.ts'
import { serverText, translateChoice } from '../../../lib/i18n/server-words.ts'
import { safeText } from '../../../lib/safe-text.ts'
import { toolOf } from '../../../lib/tool-input.ts'
import type { ApprovalItem, EventOf, QuestionInput } from '../../client/index.ts'
import type { ChatContext } from '../chat/context.ts'
import { LoadFullEvent } from '../chat/load-full-event.tsx'
import { useHalfAnswer } from '../chat/remembered.ts'
import { Output } from '../text/code.tsx'
import { useAction } from '../ui/async.ts'
import { Fold } from '../ui/fold.tsx'
import { Failure, Loading } from '../ui/states.tsx'
import { toast } from '../ui/toasts.tsx'
import { Answers } from './answers.tsx'
import { Decision, type Denial } from './decision.tsx'
import { questionForm, type Reply } from './questions.tsx'
import { Subject } from './tool.tsx'
import { describeTool } from './tools.tsx'

const useToolDescription = ({ cwd }: ChatContext, event: EventOf<'approval_request'>) =>
  useMemo(() => describeTool(toolOf(event), event.input, cwd, !!event.full), [event, cwd])

const waitsFor = (machine: string) => t('Waits until {machine} is back', { machine })

function Why({ event }: { event: EventOf<'approval_request'> }) {
  if (!event.reason) return null
  if (isSetup(event)) return <Output text={event.reason} failed />
  return <p class="reason">{safeText(event.reason.replace(/.+/g, (line) => serverText(line, 'choice')))}</p>
}

interface OpenApprovalProps {
  chat: ChatContext
  item: ApprovalItem
  /** One tap answers it: a denial asks for no reason, and the only question's option needs no confirming. */
  quick?: boolean
}

export function OpenApproval({ chat, item, quick }: OpenApprovalProps) {
  const { event, answerable, answering } = item
  const tool = useToolDescription(chat, event)
  const asks = event.kind === 'question'
  const [{ replies = {}, denial }, write] = useHalfAnswer<{ replies: Record<number, Reply>; denial: Denial }>(
    chat,
    event.id,
  )
  const questions = asks && !event.full ? (event.input as QuestionInput).questions : []
  const { fields, answers } = questionForm(questions, replies, onReply)
  /** Arrow keys pick each option that they pass, so only a pointer's pick is final. */
  const pointed = useRef(false)
  const sending = useAction()
  const heading = asks
    ? event.name === 'Form'
      ? t('Fill in this form')
      : t('The agent asks')
    : isSetup(event)
      ? t('The set-up failed')
      : (tool.question ?? t('Use {tool}?', { tool: tool.label }))
  const reasonPrompt = event.kind === 'plan' ? t('What should change? (optional)') : t('Tell the agent why (optional)')

  /** Moves a half-typed reason to the message box if the request was settled elsewhere, so that it is not lost. */
  function keepReason(words: string) {
    const { id, view } = chat.conversation
    if (view.approvals.some(({ key }) => key === item.key)) return
    chat.server.draft(id).append(words)
    toast({ text: t('The request was settled before you answered. Your words are in the message box.') })
  }

  function onReply(changed: Record<number, Reply>) {
    write({ replies: changed })
    const [only, picked] = [questions.length === 1 ? questions[0] : undefined, changed[0]?.picked[0]]
    const submit = event.options.find(({ effect }) => effect === 'allow_once')
    const final = quick && pointed.current && answerable && event.name !== 'Form'
    if (final && only && !only.multiSelect && picked && submit)
      decide(submit.id, undefined, { [only.question]: picked })
  }

  function decide(optionId: string, message?: string, given = answers) {
    const denies = event.options.some(({ id, effect }) => id === optionId && effect === 'deny')
    // The buttons are about to be disabled, which would drop the keyboard's focus.
    document.querySelector<HTMLElement>('.transcript')?.focus({ preventScroll: true })
    sending.run(() => chat.conversation.answer(event.id, optionId, denies || !asks ? { message } : { answers: given }))
  }
  return (
    <section
      class="approval"
      data-approval={event.id}
      aria-label={heading}
      tabIndex={-1}
      onPointerDown={() => (pointed.current = true)}
      onKeyDown={() => (pointed.current = false)}
    >
      <header>
        <tool.icon />
        <h2>{heading}</h2>
        {event.parent && <span class="badge attention">{t('Subagent')}</span>}
      </header>
      <div class={asks ? 'approval-body stack loose' : 'approval-body stack'}>
        <Why event={event} />
        {asks && !chat.readOnly ? fields : tool.body}
        <LoadFullEvent chat={chat} event={event} />
        {chat.readOnly || chat.away ? (
          <p class="muted">{chat.away ? waitsFor(chat.away) : t('Waiting for an answer')}</p>
        ) : (
          <div class="stack decision">
            <Failure message={sending.error} />
            <Decision
              options={event.options.map(translateChoice)}
              canAllow={answerable && !event.full && !!answers}
              canDeny={answerable}
              reasonPrompt={takesDenialReason(event) ? reasonPrompt : undefined}
              quick={quick}
              denial={denial}
              onDenial={(changed) => write({ denial: changed })}
              onDecide={decide}
              onUnsent={keepReason}
            />
            {!answerable && <Loading label={answering ? t('Sending your answer') : t('Waiting for the server')} />}
          </div>
        )}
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
  const { event, state, stamp, resolution } = item
  const tool = useToolDescription(chat, event)
  const Icon = state === 'allowed' ? CircleCheck : state === 'denied' ? Ban : CircleSlash
  const chosen = event.options.find(({ id }) => id === resolution?.optionId)
  const outcome = outcomeOf(item)
  const summary = (
    <>
      <Icon />
      <span class="outcome clip">
        {stamp?.by ? t('{outcome} by {device}', { outcome, device: stamp.by }) : outcome}
      </span>
      {!underCall && <Subject tool={tool} />}
    </>
  )
  return (
    <>
      <Fold class={`settled ${state}`} summary={summary} open={chat.unfolded?.has(item.pos)}>
        <Why event={event} />
        {tool.body}
        <LoadFullEvent chat={chat} event={event} />
      </Fold>
      <Answers answers={resolution?.answers} />
      {chosen?.effect === 'allow_always' && <p class="replied">{safeText(serverText(chosen.label, 'choice'))}</p>}
      {resolution?.message && <p class="replied">{resolution.message}</p>}
    </>
  )
}
