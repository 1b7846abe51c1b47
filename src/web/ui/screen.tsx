import { signal } from '@preact/signals'
import { ChevronLeft } from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import { IconLink } from './buttons.tsx'

/** A session that is not on screen needs an answer. A phone hides the list, so the way back to it says so. */
export const waitingElsewhere = signal(false)

interface BarProps {
  title: string
  subtitle?: ComponentChildren
  /** Where Back leads. A desktop shows the session list anyway, so it has no Back to there. */
  back?: string
  children?: ComponentChildren
}

export function Bar({ title, subtitle, back = '#/', children }: BarProps) {
  const heading = useRef<HTMLHeadingElement>(null)
  const needsAttention = waitingElsewhere.value && back === '#/'
  // Keyboards and screen readers go on from the new screen, unless it has put the focus somewhere itself.
  useEffect(() => {
    if (!document.activeElement?.closest('main, dialog')) heading.current?.focus()
  }, [])
  return (
    <header class="bar">
      <IconLink
        icon={ChevronLeft}
        label={needsAttention ? t('Back. Another session needs you') : t('Back')}
        href={back}
        class={`back ${back === '#/' ? 'narrow-only' : ''} ${needsAttention ? 'needs-attention' : ''}`}
      />
      <div class="bar-text">
        <h1 ref={heading} tabIndex={-1}>
          {title}
        </h1>
        {subtitle && <p>{subtitle}</p>}
      </div>
      {children}
    </header>
  )
}

export const Screen = ({ children, footer, ...bar }: BarProps & { footer?: ComponentChildren }) => (
  <>
    <Bar {...bar} />
    <div class="scroll">
      <div class="page stack loose">{children}</div>
    </div>
    {footer && <footer class="page page-footer stack">{footer}</footer>}
  </>
)
