import { t } from '../../../lib/i18n/index.ts'
import { ShowMore } from '../ui/buttons.tsx'
import type { ComponentChildren } from 'preact'
import { useState } from 'preact/hooks'
import type { DiffLine } from '../../../lib/display/line-diff.ts'
import { safeText } from '../../../lib/safe-text.ts'
import { useSearchTarget } from '../search/search-target.ts'

const CONTEXT = 3
const STEP = 400
const TAGS = { same: 'span', added: 'ins', removed: 'del' } as const

export const Counts = ({ added, removed }: { added: number; removed: number }) => (
  <span class="diff-stat">
    {added > 0 && <span class="added">+{added}</span>} {removed > 0 && <span class="removed">−{removed}</span>}
  </span>
)

export function DiffStat({ lines }: { lines: DiffLine[] }) {
  const added = lines.filter(({ kind }) => kind === 'added').length
  const removed = lines.filter(({ kind }) => kind === 'removed').length
  return <Counts added={added} removed={removed} />
}

export function DiffRow({ line, children }: { line: DiffLine; children: ComponentChildren }) {
  const Tag = TAGS[line.kind] ?? TAGS.same
  return (
    <Tag class="diff-line" data-number={line.number}>
      {children}
    </Tag>
  )
}

interface DiffProps {
  title: string
  lines: DiffLine[]
  /** The lines are not all that changed, so they are not counted. */
  partial?: boolean
}

/** One file's changes. Lines wrap, and long unchanged stretches are folded. */
export function Diff({ title, lines, partial }: DiffProps) {
  const searchTarget = useSearchTarget()
  const targetLine = searchTarget?.text ? lines.findIndex(({ text }) => text.includes(searchTarget.text)) : -1
  const [asked, setLimit] = useState(STEP)
  const limit = Math.max(asked, targetLine + STEP / 10)
  const [unfolded, setUnfolded] = useState(false)
  const nearChange = (index: number) =>
    index === targetLine ||
    lines.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1).some(({ kind }) => kind !== 'same')

  const rows: ComponentChildren[] = []
  let index = 0
  while (index < lines.length && rows.length < limit) {
    const start = index
    while (!unfolded && index < lines.length && !nearChange(index)) index++
    if (index - start > 1) {
      rows.push(
        <button class="more" onClick={() => setUnfolded(true)}>
          {t('{count, plural, one {# unchanged line} other {# unchanged lines}}', { count: index - start })}
        </button>,
      )
      continue
    }
    const line = lines[start]!
    rows.push(<DiffRow line={line}>{safeText(line.text)}</DiffRow>)
    index = start + 1
  }
  return (
    <div class="code diff">
      <div class="code-head">
        <span>{safeText(title)}</span>
        {!partial && <DiffStat lines={lines} />}
      </div>
      {rows}
      <ShowMore left={lines.length - index} unit="line" onClick={() => setLimit(limit * 4)} />
    </div>
  )
}
