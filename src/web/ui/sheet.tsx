import { X } from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import { useAction } from './async.ts'
import { IconButton } from './buttons.tsx'
import { Failure } from './states.tsx'

interface SheetProps {
  title: string
  onClose: () => void
  wide?: boolean
  children: ComponentChildren
}

/** The opener of a sheet that is closing. A sheet that replaces it in the same render takes the opener over. */
let closingOpener: Element | null = null

/** A modal that rises from the bottom of a phone, and is centred on a desktop. */
export function Sheet({ title, onClose, wide, children }: SheetProps) {
  const dialog = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => {
    const opener = closingOpener ?? document.activeElement
    dialog.current?.showModal()
    return () => {
      closingOpener = opener
      queueMicrotask(() => {
        closingOpener = null
        if (opener instanceof HTMLElement) opener.focus()
      })
    }
  }, [])
  return (
    <dialog
      ref={dialog}
      class={wide ? 'sheet wide' : 'sheet'}
      aria-label={title}
      onClose={onClose}
      onClick={(event) => event.target === dialog.current && onClose()}
    >
      <header>
        <h2>{title}</h2>
        <IconButton icon={X} label={t('Close')} onClick={onClose} />
      </header>
      <div class="sheet-body stack">{children}</div>
    </dialog>
  )
}

/** Asks before something that cannot be undone. */
export function Confirm({
  verb,
  action,
  children,
  ...sheet
}: SheetProps & { verb: string; action: () => Promise<unknown> }) {
  const { busy, error, run } = useAction()
  return (
    <Sheet {...sheet}>
      <p class="muted">{children}</p>
      <Failure message={error} />
      <div class="actions">
        <button class="button" onClick={sheet.onClose}>
          {t('Cancel')}
        </button>
        <button class="button danger" disabled={busy} onClick={() => run(() => action().then(sheet.onClose))}>
          {verb}
        </button>
      </div>
    </Sheet>
  )
}
