import { Check, Copy, type LucideIcon } from 'lucide-preact'
import { useEffect, useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import { toastError } from './toasts.tsx'

interface IconButtonProps {
  icon: LucideIcon
  label: string
  class?: string
  disabled?: boolean
  onClick: () => void
}

export const IconButton = ({ icon: Icon, label, class: extra = '', ...rest }: IconButtonProps) => (
  <button type="button" class={`icon-button ${extra}`} aria-label={label} title={label} {...rest}>
    <Icon />
  </button>
)

export const IconLink = ({
  icon: Icon,
  label,
  href,
  class: extra = '',
}: Omit<IconButtonProps, 'onClick'> & { href: string }) => (
  <a class={`icon-button ${extra}`} aria-label={label} title={label} href={href}>
    <Icon />
  </a>
)

type Unit = 'file' | 'line' | 'page' | 'character'

const showMore = (count: number): Record<Unit, string> => ({
  file: t('Show more ({count, plural, one {# file} other {# files}} left)', { count }),
  line: t('Show more ({count, plural, one {# line} other {# lines}} left)', { count }),
  page: t('Show more ({count, plural, one {# page} other {# pages}} left)', { count }),
  character: t('Show more ({count, plural, one {# character} other {# characters}} left)', { count }),
})

/** Goes under a list that is cut short. `left` is how many of `unit` are not shown. */
export function ShowMore({ left, unit, onClick }: { left: number; unit: Unit; onClick: () => void }) {
  if (left <= 0) return null
  return (
    <button class="more" onClick={onClick}>
      {showMore(left)[unit]}
    </button>
  )
}

async function copy(text: string) {
  if (isSecureContext) return navigator.clipboard.writeText(text)
  // Plain HTTP has no clipboard API.
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData('text/plain', text)
    event.preventDefault()
  }
  document.addEventListener('copy', fill)
  const copied = document.execCommand('copy')
  document.removeEventListener('copy', fill)
  if (!copied) throw new Error(t('This browser would not copy. Select the text instead.'))
}

export function CopyButton({ text, label = t('Copy') }: { text: string; label?: string }) {
  const [copied, setCopied] = useState(false)
  useEffect(() => {
    if (!copied) return
    const timer = setTimeout(() => setCopied(false), 1500)
    return () => clearTimeout(timer)
  }, [copied])
  return (
    <IconButton
      class="small"
      icon={copied ? Check : Copy}
      label={copied ? t('Copied') : label}
      onClick={() => void copy(text).then(() => setCopied(true), toastError)}
    />
  )
}
