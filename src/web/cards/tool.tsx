import type { ComponentChild } from 'preact'
import { useMemo } from 'preact/hooks'
import type { Item, ToolItem } from '../../client/index.ts'
import { Attachments } from '../chat/attachments.tsx'
import type { ChatContext } from '../chat/context.ts'
import { Rest } from '../chat/rest.tsx'
import { fileLink } from '../review/link.ts'
import { Output } from '../text/code.tsx'
import { Fold } from '../ui/fold.tsx'
import { count, relativeTo } from '../ui/format.ts'
import { Spinner } from '../ui/states.tsx'
import { asInput, asText } from './fields.tsx'
import { describeTool, type ToolLook } from './tools.tsx'

export const Subject = ({ look }: { look: ToolLook }) => (
  <span class={look.literal ? 'clip subject' : 'clip'}>{look.subject}</span>
)

export const isTodoList = (item: Item) =>
  item.kind === 'tool' && item.name === 'TodoWrite' && !!item.call && item.state !== 'failed'

interface ToolCardProps {
  chat: ChatContext
  item: ToolItem
  open?: boolean
  /** It was not allowed, which is no failure, and the next line says so. */
  refused?: boolean
  steps?: ComponentChild
}

export function ToolCard({ chat, item, open, refused, steps }: ToolCardProps) {
  const { name, call, result, state } = item
  const look = useMemo(() => describeTool(name, call?.input, chat.cwd), [call, chat])
  const calls = item.children.filter(({ kind }) => kind === 'tool').length
  const ending = !refused && (state === 'failed' || state === 'stopped') ? state : undefined
  const note = ending ?? (calls ? count(calls, 'step') : call && look.note)
  const file = asText(asInput(call?.input).file_path)
  const inFolder = relativeTo(chat.cwd, file)
  const summary = (
    <>
      {state === 'running' ? <Spinner /> : <look.icon />}
      <b>{look.label}</b>
      {call && <Subject look={look} />}
      {note && <span class="note">{note}</span>}
    </>
  )
  return (
    <>
      <Fold class={ending} summary={summary} open={open}>
        {call && look.body}
        <Rest chat={chat} event={call} />
        {steps}
        {result?.output && !isTodoList(item) && <Output text={result.output} failed={result.isError} />}
        <Rest chat={chat} event={result} />
        {inFolder !== file && <a href={fileLink(chat.server, chat.conversation.id, inFolder, 'chat')}>View file</a>}
      </Fold>
      <Attachments chat={chat} attachments={result?.attachments} />
    </>
  )
}
