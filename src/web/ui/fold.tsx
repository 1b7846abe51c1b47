import { ChevronRight } from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import { useState } from 'preact/hooks'
import { useSearchTarget } from '../search/search-target.ts'

interface FoldProps {
  summary: ComponentChildren
  class?: string
  open?: boolean
  children: ComponentChildren
}

/** One line that opens. What is inside costs nothing until then. */
export function Fold({ summary, class: extra = '', open: byDefault = false, children }: FoldProps) {
  const [chosen, choose] = useState<boolean>()
  const searchTarget = useSearchTarget()
  const open = chosen ?? (byDefault || !!searchTarget)
  return (
    <div class={`fold ${extra}`}>
      <button type="button" class="fold-line" aria-expanded={open} onClick={() => choose(!open)}>
        {summary}
        <ChevronRight class="chevron" />
      </button>
      {open && <div class="fold-body stack">{children}</div>}
    </div>
  )
}
