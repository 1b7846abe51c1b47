import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { Sheet } from '../ui/sheet.tsx'
import type { SessionProps } from './menu.tsx'

export default function Rename({ server, session, onClose }: SessionProps) {
  const [title, setTitle] = useState(session.title)
  const field = useRef<HTMLInputElement>(null)
  useLayoutEffect(() => {
    field.current?.focus()
    field.current?.select()
  }, [])
  function save(event: Event) {
    event.preventDefault()
    void server.client.command(session.id, { type: 'configure', title: title.trim() })
    onClose()
  }
  return (
    <Sheet title="Rename session" onClose={onClose}>
      <form class="stack" onSubmit={save}>
        <input
          ref={field}
          class="input"
          aria-label="Title"
          maxLength={200}
          value={title}
          onInput={({ currentTarget }) => setTitle(currentTarget.value)}
        />
        <button class="button primary" disabled={!title.trim()}>
          Save
        </button>
      </form>
    </Sheet>
  )
}
