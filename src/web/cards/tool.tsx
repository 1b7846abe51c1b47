import { LoadFullEvent, useFullEvent } from '../chat/load-full-event.tsx'
import type { ComponentChild } from 'preact'
import { useMemo } from 'preact/hooks'
import { count, relativeTo } from '../../../lib/display/format.ts'
import { isSetup } from '../../../lib/display/requests.ts'
import { asInput, asText, type Input } from '../../../lib/tool-input.ts'
import type { ToolItem } from '../../client/index.ts'
import { Attachments } from '../chat/attachments.tsx'
import type { ChatContext } from '../chat/context.ts'
import { fileLink } from '../review/link.ts'
import { Output } from '../text/code.tsx'
import { Fold } from '../ui/fold.tsx'
import { Spinner } from '../ui/states.tsx'
import { isTodoList } from './todos.tsx'
import { describeTool, type ToolDescription } from './tools.tsx'

export const Subject = ({ tool }: { tool: ToolDescription }) => (
  <span class={tool.literal ? 'clip subject' : 'clip'}>{tool.subject}</span>
)

/** A result that says only what the diff above it shows. */
const EDIT_DONE = /^(The file .* has been updated successfully|File created successfully at).*$/

interface ToolCardProps {
  chat: ChatContext
  item: ToolItem
  /** The whole to-do list, if this call is the last that changed it. */
  todos?: Input[]
  /** It was not allowed, which is no failure, and the next line says so. */
  refused?: boolean
  steps?: ComponentChild
}

export function ToolCard({ chat, item, todos, refused, steps }: ToolCardProps) {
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
  const ending = !refused && (state === 'failed' || state === 'stopped') ? state : undefined
  const note = ending ?? (calls.length ? count(calls.length, 'step') : call && tool.note)
  const file = asText(asInput(call?.input).file_path)
  const inFolder = relativeTo(chat.cwd, file)
  const saysNothing = isTodoList(item) || (file && EDIT_DONE.test(result?.output ?? ''))
  const summary = (
    <>
      {busy ? <Spinner /> : <tool.icon />}
      <b>{tool.label}</b>
      {call && <Subject tool={tool} />}
      {note && <span class="note">{note}</span>}
    </>
  )
  return (
    <>
      <Fold class={ending} summary={summary} open={!!todos || (busy && isSetup(item))}>
        {call && tool.body}
        <LoadFullEvent chat={chat} event={call} />
        {steps}
        {result?.output && !saysNothing && <Output text={result.output} failed={result.isError} />}
        <LoadFullEvent chat={chat} event={result} />
        {inFolder !== file && <a href={fileLink(chat.server, chat.conversation.id, inFolder, 'chat')}>View file</a>}
      </Fold>
      <Attachments chat={chat} attachments={result?.attachments} />
    </>
  )
}
