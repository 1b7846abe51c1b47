import { ShowMore } from '../ui/buttons.tsx'
import { useMemo, useState } from 'preact/hooks'
import { safeText } from '../../../lib/safe-text.ts'
import type { HunkLine } from '../../client/index.ts'
import { languageOf } from '../text/code.tsx'
import { DiffRow } from '../text/diff.tsx'
import { coloured, highlight } from '../text/highlight.tsx'
import type { Span } from '../text/highlighter.ts'
import { useLoad } from '../ui/async.ts'
import { shortened, type Quoting } from './quoting.tsx'

const STEP = 400
/** Lines past this many characters of a stretch stay plain. */
const MAX_COLOURED = 60_000

/** Lines with no gap between them. */
interface Stretch {
  heading?: string
  lines: HunkLine[]
}

interface LinesProps {
  path: string
  quoting: Quoting
}

/** Colours the lines together, since a comment or a string can span several. */
async function colour(texts: string[], language: string) {
  let length = 0
  const code = texts.filter((text) => (length += text.length + 1) <= MAX_COLOURED).join('\n')
  const lines: Span[][] = []
  for (const [text, className] of (await highlight(code, language)) ?? []) {
    for (const [index, part] of text.split('\n').entries()) {
      if (index > 0 || lines.length === 0) lines.push([])
      lines.at(-1)!.push([part, className])
    }
  }
  return { texts, lines }
}

/** The rest of a wrapped line is set in from its start, so that the code keeps its shape. */
const hangingIndent = (text: string) => Math.min(12, text.slice(0, 12).replaceAll('\t', '  ').search(/\S|$/) + 2)

function Rows({ path, quoting, lines, shown }: LinesProps & Stretch & { shown: number }) {
  const texts = useMemo(() => lines.slice(0, shown).map(({ text }) => safeText(shortened(text))), [lines, shown])
  const language = languageOf(path)
  const { value } = useLoad(() => (language ? colour(texts, language) : undefined), [texts])
  const chosen = new Set(quoting.chosen?.lines)
  return texts.map((text, index) => {
    const line = lines[index]!
    const spans = value?.texts[index] === text ? value.lines[index] : undefined
    return (
      <DiffRow line={line}>
        <button
          style={{ '--hang': `${hangingIndent(text)}ch` }}
          aria-pressed={chosen.has(line)}
          aria-label={text.trim() ? undefined : 'Empty line'}
          onClick={({ currentTarget }) => {
            quoting.tap(path, line, lines)
            // The form that now appears may cover it.
            requestAnimationFrame(() => currentTarget.scrollIntoView({ block: 'nearest' }))
          }}
        >
          {spans ? coloured(spans) : text}
        </button>
      </DiffRow>
    )
  })
}

const REASONS: Partial<Record<string, string>> = {
  binary: 'Binary',
  too_large: 'Too large to show',
  unavailable: 'Its contents are not available',
}

export const whyOmitted = (omitted: string) => REASONS[omitted] ?? 'Not shown'

/** A file or its diff. Lines wrap, and each can be chosen for quoting. */
export function Lines({ stretches, ...props }: LinesProps & { stretches: Stretch[] }) {
  const [limit, setLimit] = useState(STEP)
  let total = 0
  const rows = stretches.map(({ heading, lines }) => {
    const shown = Math.min(lines.length, limit - total)
    total += lines.length
    return (
      shown > 0 && (
        <>
          {lines[0]!.number > 1 && <p class="gap clip">⋯ {safeText(heading ?? '')}</p>}
          <Rows {...props} lines={lines} shown={shown} />
        </>
      )
    )
  })
  return (
    <div class="code lines">
      {rows}
      <ShowMore left={total - limit} unit="line" onClick={() => setLimit(limit + 2 * STEP)} />
    </div>
  )
}
