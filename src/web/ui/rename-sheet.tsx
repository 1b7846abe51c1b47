import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import { useAction } from './async.ts'
import { Sheet } from './sheet.tsx'
import { Failure } from './states.tsx'

interface RenameSheetProps {
  title: string
  label: string
  current: string
  maxLength: number
  /** The sheet closes once this resolves, and shows why if it rejects. */
  save: (name: string) => Promise<unknown>
  onClose: () => void
}

export function RenameSheet({ title, label, current, maxLength, save, onClose }: RenameSheetProps) {
  const [name, setName] = useState(current)
  const { busy, error, submit } = useAction()
  const field = useRef<HTMLInputElement>(null)
  useLayoutEffect(() => {
    field.current?.focus()
    field.current?.select()
  }, [])
  return (
    <Sheet title={title} onClose={onClose}>
      <form class="stack" onSubmit={submit(() => save(name.trim()).then(onClose))}>
        <input
          ref={field}
          class="input"
          aria-label={label}
          maxLength={maxLength}
          value={name}
          onInput={({ currentTarget }) => setName(currentTarget.value)}
        />
        <Failure message={error} />
        <button class="button primary" disabled={busy || !name.trim()}>
          {t('Save')}
        </button>
      </form>
    </Sheet>
  )
}
