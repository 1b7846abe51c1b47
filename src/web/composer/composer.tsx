import { ArrowUp, CornerDownRight, ListEnd, Plus, Square } from 'lucide-preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { Controls, Session } from '../../client/index.ts'
import type { ChatContext } from '../chat/context.ts'
import { IconButton } from '../ui/buttons.tsx'
import { Failure, Spinner } from '../ui/states.tsx'
import { toastError } from '../ui/toasts.tsx'
import { AgentSettings } from './agent-settings.tsx'
import { useCompletions } from './completions.tsx'
import { attachFiles, DraftFiles } from './files.tsx'
import { confirmsComposition, hasKeyboard, sendsMessage } from './keys.ts'

interface ComposerProps {
  chat: ChatContext
  session?: Session
  controls?: Controls
  running: boolean
  stopping: boolean
}

/** More text than can be in view, so the field is at its tallest. */
const MIRRORED = 5000

export function Composer({ chat: { server, conversation }, session, controls, running, stopping }: ComposerProps) {
  const draft = server.draft(conversation.id)
  const text = draft.text.value
  const files = draft.files.value
  const field = useRef<HTMLTextAreaElement>(null)
  const picker = useRef<HTMLInputElement>(null)
  const [preparing, setPreparing] = useState(0)
  const completions = useCompletions(controls?.commands ?? [], text, (completed) => (draft.text.value = completed))
  const ready = !preparing && (!!text.trim() || files.length > 0)
  const canSteer = running && controls?.steer

  // On a phone, the keyboard would cover what the user came to read.
  useLayoutEffect(() => {
    if (hasKeyboard()) field.current?.focus()
  }, [])

  function send(delivery?: 'steer') {
    if (!ready) return
    // A refused message stays in the outbox, where it shows why.
    conversation.send(draft.text.value.trim(), { delivery, files: draft.files.value }).catch(() => {})
    draft.clear()
  }

  function attach(picked?: FileList | null) {
    if (!picked?.length) return
    setPreparing((count) => count + 1)
    attachFiles(draft, [...picked])
      .catch(toastError)
      .finally(() => setPreparing((count) => count - 1))
  }

  function onKeyDown(event: KeyboardEvent) {
    if (confirmsComposition(event)) return
    if (completions.handleKey(event)) return event.preventDefault()
    if (!sendsMessage(event)) return
    event.preventDefault()
    send(event.altKey && canSteer ? 'steer' : undefined)
  }

  function onPaste(event: ClipboardEvent) {
    // Office programs put a picture of copied text beside the text.
    const data = event.clipboardData
    if (!data?.files.length || (data.types.includes('text/html') && data.getData('text/plain'))) return
    event.preventDefault()
    attach(data.files)
  }

  function onDrop(event: DragEvent) {
    if (!event.dataTransfer?.files.length) return
    event.preventDefault()
    attach(event.dataTransfer.files)
  }

  return (
    <div class="composer" onDragOver={(event) => event.preventDefault()} onDrop={onDrop}>
      <Failure message={session?.problem?.message} />
      {completions.list}
      <div class="composer-box">
        <DraftFiles draft={draft} files={files} />
        <div class="growing" data-text={text.slice(0, MIRRORED)}>
          <textarea
            ref={field}
            rows={1}
            aria-label="Message"
            placeholder={running ? (canSteer ? 'Queue a message, or steer' : 'Queue a message') : 'Message the agent'}
            value={text}
            onInput={({ currentTarget }) => (draft.text.value = currentTarget.value)}
            onKeyDown={onKeyDown}
            onPaste={onPaste}
            {...completions.field}
          />
        </div>
        {/* Pressing a button leaves the focus in the field, so a phone's keyboard stays up. */}
        <div
          class="composer-tools"
          onMouseDown={(event) => (event.target as Element).closest('dialog') ?? event.preventDefault()}
        >
          <IconButton icon={Plus} label="Attach photos or files" onClick={() => picker.current?.click()} />
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={({ currentTarget }) => {
              attach(currentTarget.files)
              currentTarget.value = ''
            }}
          />
          {session && controls && <AgentSettings conversation={conversation} session={session} controls={controls} />}
          <span class="spacer" />
          {preparing > 0 && <Spinner />}
          {canSteer && ready && (
            <button class="chip steer" title="Join this turn (Alt+Enter)" onClick={() => send('steer')}>
              <CornerDownRight /> Steer
            </button>
          )}
          {(running || !!session?.background) && (
            <IconButton
              class="stop"
              icon={Square}
              label="Stop"
              disabled={stopping}
              onClick={() => void conversation.interrupt()}
            />
          )}
          {/* It is always there, so that a second tap on it never lands on Stop. */}
          <IconButton
            class="primary"
            icon={running ? ListEnd : ArrowUp}
            label={running ? 'Queue' : 'Send'}
            disabled={!ready}
            onClick={() => send()}
          />
        </div>
      </div>
    </div>
  )
}
