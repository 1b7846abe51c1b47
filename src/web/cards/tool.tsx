import type { ComponentChild } from 'preact'
import { useMemo } from 'preact/hooks'
import type { ToolItem } from '../../client/index.ts'
import { Attachments } from '../chat/attachments.tsx'
import type { ChatContext } from '../chat/context.ts'
import { Rest } from '../chat/rest.tsx'
import { Output } from '../text/code.tsx'
import { Fold } from '../ui/fold.tsx'
import { count } from '../ui/format.ts'
import { Spinner } from '../ui/states.tsx'
import { describeTool, type ToolLook } from './tools.tsx'

export const Subject = ({ look }: { look: ToolLook }) => (
  <span class={look.literal ? 'clip subject' : 'clip'}>{look.subject}</span>
)

const ENDINGS: Partial<Record<ToolItem['state'], string>> = { failed: 'failed', stopped: 'stopped' }

export function ToolCard({ chat, item, steps }: { chat: ChatContext; item: ToolItem; steps?: ComponentChild }) {
  const { name, call, result, state } = item
  const look = useMemo(() => describeTool(name, call?.input, chat.cwd), [call, chat])
  const calls = item.children.filter(({ kind }) => kind === 'tool').length
  const note = ENDINGS[state] ?? (calls ? count(calls, 'step') : call && look.note)
  const isList = name === 'TodoWrite' && !!call && state !== 'failed'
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
      <Fold class={state} summary={summary} open={isList}>
        {call && look.body}
        <Rest chat={chat} event={call} />
        {steps}
        {result?.output && !isList && <Output text={result.output} failed={result.isError} />}
        <Rest chat={chat} event={result} />
      </Fold>
      <Attachments chat={chat} attachments={result?.attachments} />
    </>
  )
}
