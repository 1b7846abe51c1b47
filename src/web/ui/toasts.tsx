import { signal } from '@preact/signals'
import { X } from 'lucide-preact'
import { t } from '../../../lib/i18n/index.ts'
import { errorText } from '../language/errors.ts'

interface Toast {
  text: string
  action?: { label: string; run: () => void }
  /** It stays until it is dismissed. */
  sticky?: boolean
}

const toasts = signal<Toast[]>([])
const dismiss = (gone: Toast) => (toasts.value = toasts.value.filter((each) => each !== gone))

export function toast(added: Toast) {
  toasts.value = [...toasts.value.filter(({ text }) => text !== added.text).slice(-2), added]
  if (!added.sticky) setTimeout(() => dismiss(added), 6000)
}

export const toastError = (error: unknown) => toast({ text: errorText(error) ?? '' })

export const Toasts = () => (
  <div class="toasts" role="status">
    {toasts.value.map((each) => (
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
        <button class="icon-button small" aria-label={t('Dismiss')} onClick={() => dismiss(each)}>
          <X />
        </button>
      </div>
    ))}
  </div>
)
