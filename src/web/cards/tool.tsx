import { LoadFullEvent, useFullEvent } from '../chat/load-full-event.tsx'
import type { ComponentChild } from 'preact'
import { useMemo } from 'preact/hooks'
import { relativeTo } from '../../../lib/display/format.ts'
import { isSetup } from '../../../lib/display/requests.ts'
import { t } from '../../../lib/i18n/index.ts'
import { saysRefused } from '../../../lib/turns.ts'
import { asInput, asText, type Input } from '../../../lib/tool-input.ts'
import type { ApprovalItem, ToolItem } from '../../client/index.ts'
import { Attachments } from '../chat/attachments.tsx'
import type { ChatContext } from '../chat/context.ts'
import { fileLink } from '../review/link.ts'
import { Output } from '../text/code.tsx'
import { Fold } from '../ui/fold.tsx'
import { Spinner } from '../ui/states.tsx'
import { Answers, answersIn } from './answers.tsx'
import { isTodoList } from './todos.tsx'
import { describeTool, type ToolDescription } from './tools.tsx'

/** A button cannot hold a link, so with `href` this only answers a tap. The opened card has the link itself. */
export function Subject({ tool, href }: { tool: ToolDescription; href?: string }) {
  function open(event: Event) {
    event.stopPropagation()
    location.assign(href!)
  }
  return (
    <span
      class={`clip ${tool.literal ? 'subject' : ''} ${tool.isPath ? 'path' : ''} ${href ? 'opens' : ''}`}
      onClick={href ? open : undefined}
    >
      <bdi dir={tool.literal ? 'ltr' : undefined}>{tool.subject}</bdi>
    </span>
  )
}

/** Where a call read or changed its file. An edit names no line, so the viewer looks for its first new one. */
function linkToFile({ server, conversation, cwd, readOnly }: ChatContext, input: Input) {
  const path = relativeTo(cwd, asText(input.file_path))
  if (readOnly || !path || /^(\/|\.\.\/)/.test(path)) return undefined
  const link = fileLink(server, conversation.id, path, 'chat', Number(input.offset) || undefined)
  const old = new Set(asText(input.old_string).split('\n'))
  const added = asText(input.new_string)
    .split('\n')
    .find((line) => line.trim() && !old.has(line))
  return added ? `${link}&${new URLSearchParams({ find: added.slice(0, 200) })}` : link
}

/** A result that says only what the diff above it shows. */
const EDIT_DONE = /^(The file .* has been updated successfully|File created successfully at).*$/

interface ToolCardProps {
  chat: ChatContext
  item: ToolItem
  /** The whole to-do list, if this call is the last that changed it. */
  todos?: Input[]
  /** The request for it, if that is the next line. */
  approval?: ApprovalItem
  steps?: ComponentChild
}

export function ToolCard({ chat, item, todos, approval, steps }: ToolCardProps) {
  const { name, call, result, state } = item
  const tool = useMemo(
    () =>
      todos ? describeTool('TodoWrite', { todos }, chat.cwd) : describeTool(name, call?.input, chat.cwd, !!call?.full),
    [call, chat, todos],
  )
  // A shortened edit has no line count. Opening the card shows any failure to fetch the rest.
  useFullEvent(chat, tool.edits && call)
  const calls = item.children.filter((child) => child.kind === 'tool')
  // A subagent in the background works on after its call has returned.
  const busy = state === 'running' || calls.some((step) => step.state === 'running')
  // A refusal is no failure, and the next line tells of it.
  const refused = approval && approval.state !== 'allowed'
  const ending =
    !refused && (state === 'failed' || state === 'stopped') ? (saysRefused(result) ? 'stopped' : state) : undefined
  const size = calls.length > 0 && t('{steps, plural, one {# step} other {# steps}}', { steps: calls.length })
  const note = ending ? (ending === 'failed' ? t('failed') : t('stopped')) : size || (call && tool.note)
  const file = asText(asInput(call?.input).file_path)
  const href = useMemo(() => linkToFile(chat, asInput(call?.input)), [call, chat])
  const saysNothing = isTodoList(item) || (file && EDIT_DONE.test(result?.output ?? ''))
  const summary = (
    <>
      {busy && !chat.paused ? <Spinner /> : <tool.icon />}
      <b>{tool.label}</b>
      {call && <Subject tool={tool} href={href} />}
      {note && <span class="note">{note}</span>}
    </>
  )
  return (
    <>
      <Fold class={ending} summary={summary} open={!!todos || (busy && isSetup(item)) || chat.unfolded?.has(item.pos)}>
        {call && tool.body}
        <LoadFullEvent chat={chat} event={call} />
        {steps}
        {result?.output && !saysNothing && <Output text={result.output} failed={result.isError} />}
        <LoadFullEvent chat={chat} event={result} />
        {href && <a href={href}>{t('View file')}</a>}
      </Fold>
      {name === 'AskUserQuestion' && !approval && <Answers answers={answersIn(result?.output)} />}
      <Attachments chat={chat} attachments={result?.attachments} />
    </>
  )
}
