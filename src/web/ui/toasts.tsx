import { X } from 'lucide-preact'
import { explain } from './async.ts'
import { Cell, useCell } from './store.ts'

interface Toast {
  text: string
  action?: { label: string; run: () => void }
  /** It stays until it is dismissed. */
  sticky?: boolean
}

const toasts = new Cell<Toast[]>([])
const dismiss = (gone: Toast) => toasts.set(toasts.value.filter((each) => each !== gone))

export function toast(added: Toast) {
  toasts.set([...toasts.value.filter(({ text }) => text !== added.text).slice(-2), added])
  if (!added.sticky) setTimeout(() => dismiss(added), 6000)
}

export const toastError = (error: unknown) => toast({ text: explain(error) })

export const Toasts = () => (
  <div class="toasts" role="status">
    {useCell(toasts).map((each) => (
      <div class="toast" key={each.text}>
        <p>{each.text}</p>
        {each.action && (
          <button
            class="link"
            onClick={() => {
              dismiss(each)
              each.action?.run()
            }}
          >
            {each.action.label}
          </button>
        )}
        <button class="icon-button small" aria-label="Dismiss" onClick={() => dismiss(each)}>
          <X />
        </button>
      </div>
    ))}
  </div>
)
