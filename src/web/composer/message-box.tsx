import { Plus } from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import type { Controls } from '../../client/index.ts'
import { IconButton } from '../ui/buttons.tsx'
import { Spinner } from '../ui/states.tsx'
import { toastError } from '../ui/toasts.tsx'
import { useCompletions, type FindFiles } from './completions.tsx'
import type { Draft } from './draft.ts'
import { attachFiles, DraftFiles } from './files.tsx'
import { confirmsComposition, recallsMessage, sendsMessage } from './keys.ts'

interface MessageBoxProps {
  draft: Draft
  label: string
  placeholder: string
  commands?: Controls['commands']
  findFiles?: FindFiles
  /** Whether it takes the focus when it appears. */
  focus: boolean
  /** Called for the key that sends, if there is something to send. */
  onSubmit: (event: KeyboardEvent) => void
  /** Called when the user types or attaches something. */
  onWrite?: () => void
  /** Called for Up in an empty box. */
  onRecall?: () => void
  above?: ComponentChildren
  /** Beside the button that attaches. */
  settings?: ComponentChildren
  /** `ready`: there is something to send, and no attachment is still being prepared. */
  buttons: (ready: boolean) => ComponentChildren
}

/** More text than can be in view, so the field is at its tallest. */
const MIRRORED = 5000

/** Where a draft is written and files are attached to it, for a conversation and a new session alike. */
export function MessageBox({
  draft,
  label,
  placeholder,
  commands = [],
  findFiles,
  focus,
  onSubmit,
  onWrite,
  onRecall,
  above,
  settings,
  buttons,
}: MessageBoxProps) {
  const text = draft.text.value
  const files = draft.files.value
  const field = useRef<HTMLTextAreaElement>(null)
  const picker = useRef<HTMLInputElement>(null)
  const [preparing, setPreparing] = useState(0)
  const [typedAt, setTypedAt] = useState({ text, cursor: text.length })
  const cursor = typedAt.text === text ? typedAt.cursor : text.length
  const completions = useCompletions(commands, text.slice(0, cursor), complete, findFiles)
  const ready = !preparing && (!!text.trim() || files.length > 0)

  useLayoutEffect(() => {
    if (focus) field.current?.focus()
  }, [])

  function onInput() {
    const { value, selectionEnd } = field.current!
    setTypedAt({ text: value, cursor: selectionEnd })
    draft.text.value = value
    if (value) onWrite?.()
  }

  function complete(before: string) {
    field.current!.setRangeText(before, 0, cursor, 'end')
    onInput()
  }

  function attach(picked?: FileList | null) {
    if (!picked?.length) return
    onWrite?.()
    setPreparing((count) => count + 1)
    attachFiles(draft, [...picked])
      .catch(toastError)
      .finally(() => setPreparing((count) => count - 1))
  }

  function onKeyDown(event: KeyboardEvent) {
    if (confirmsComposition(event)) return
    if (completions.handleKey(event)) return event.preventDefault()
    if (onRecall && !text && recallsMessage(event)) {
      event.preventDefault()
      return onRecall()
    }
    if (!sendsMessage(event)) return
    event.preventDefault()
    if (ready) onSubmit(event)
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
      {above}
      {completions.list}
      <div class="composer-box">
        <DraftFiles draft={draft} files={files} />
        <div class="growing" data-text={text.slice(0, MIRRORED)}>
          <textarea
            ref={field}
            rows={1}
            aria-label={label}
            placeholder={placeholder}
            value={text}
            onInput={onInput}
            onKeyDown={onKeyDown}
            onPaste={onPaste}
            {...completions.field}
          />
        </div>
        {/* Pressing a button leaves the focus in the field, so a phone's keyboard stays up. */}
        <div
          class="composer-tools"
          onMouseDown={(event) => (event.target as Element).closest('dialog, select') ?? event.preventDefault()}
        >
          <IconButton icon={Plus} label={t('Attach photos or files')} onClick={() => picker.current?.click()} />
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
          {settings}
          <span class="spacer" />
          {preparing > 0 && <Spinner />}
          {buttons(ready)}
        </div>
      </div>
    </div>
  )
}
