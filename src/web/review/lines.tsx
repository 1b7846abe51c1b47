import { ChevronsDown, ChevronsUp, ChevronsUpDown } from 'lucide-preact'
import { t } from '../../../lib/i18n/index.ts'
import { ShowMore } from '../ui/buttons.tsx'
import { useMemo, useState } from 'preact/hooks'
import { safeText } from '../../../lib/safe-text.ts'
import { languageOf } from '../text/code.tsx'
import { DiffRow } from '../text/diff.tsx'
import { coloured, highlight } from '../text/highlight.tsx'
import type { Span } from '../text/highlighter.ts'
import { useLoad } from '../ui/async.ts'
import { shortened, type Quoting } from './quoting.tsx'
import { changedWords, facing, type Gap, type Line, type Range, type Stretch } from './stretches.ts'

const STEP = 400
/** How many unchanged lines one tap opens, in a gap of over twice as many. */
const CONTEXT_STEP = 20
/** Lines past this many characters of a stretch stay plain. */
const MAX_COLOURED = 60_000

interface LinesProps {
  path: string
  quoting: Quoting
  split?: boolean
  /** The number of a line to mark. */
  linked?: number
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

/** Coloured text, with the `ranges` of it marked. */
function marked(spans: Span[], ranges: Range[] = []) {
  function slice(start: number, end?: number) {
    let at = 0
    return coloured(
      spans.flatMap(([text, className]): Span[] => {
        const part = text.slice(Math.max(0, start - at), end === undefined ? end : Math.max(0, end - at))
        at += text.length
        return part ? [[part, className]] : []
      }),
    )
  }
  const parts = ranges.map(([start, end], index) => [
    slice(ranges[index - 1]?.[1] ?? 0, start),
    <mark>{slice(start, end)}</mark>,
  ])
  return [parts, slice(ranges.at(-1)?.[1] ?? 0)]
}

function Rows({ path, quoting, split, linked, lines, shown }: LinesProps & { lines: Line[]; shown: number }) {
  const { texts, rows, words } = useMemo(() => {
    const texts = lines.slice(0, shown).map(({ text }) => safeText(shortened(text)))
    const rows = facing(lines.slice(0, shown))
    const words: Range[][] = []
    for (const [left, right] of rows) {
      if (left === undefined || right === undefined || left === right) continue
      ;[words[left], words[right]] = changedWords(texts[left]!, texts[right]!)
    }
    return { texts, rows, words }
  }, [lines, shown])
  const language = languageOf(path)
  const { value } = useLoad(() => (language ? colour(texts, language) : undefined), [texts])
  const isChosen = quoting.chosenIn(path)

  function row(index?: number, isLeft = false) {
    if (index === undefined) return <span class="diff-line filler" />
    const [line, text] = [lines[index]!, texts[index]!]
    const spans = value?.texts[index] === text ? value.lines[index] : undefined
    return (
      <DiffRow line={isLeft ? { ...line, number: line.old } : line}>
        <button
          style={{ '--hang': `${hangingIndent(text)}ch` }}
          aria-current={line.number === linked ? 'location' : undefined}
          aria-pressed={isChosen(line)}
          aria-label={text.trim() ? undefined : t('Empty line')}
          onClick={({ currentTarget }) => {
            quoting.tap(path, line, lines)
            // The form that now appears may cover it.
            requestAnimationFrame(() => currentTarget.scrollIntoView({ block: 'nearest' }))
          }}
        >
          {marked(spans ?? [[text, '']], words[index])}
        </button>
        {line.noNewline && line.kind !== 'same' && <small class="no-newline">{t('No newline at end of file')}</small>}
      </DiffRow>
    )
  }
  if (!split) return texts.map((_, index) => row(index))
  return <div class="split">{rows.map(([left, right]) => [row(left, true), row(right)])}</div>
}

type Expand = (first: number, last: number) => void

function GapRow({ first, last, heading, atEnd, expand }: Gap & { atEnd: boolean; expand: Expand }) {
  const length = last - first + 1
  const long = length > 2 * CONTEXT_STEP
  return (
    <div class="gap">
      {long && first > 1 && (
        <button aria-label={t('Show more lines below')} onClick={() => expand(first, first + CONTEXT_STEP - 1)}>
          <ChevronsDown />
        </button>
      )}
      {long && !atEnd && (
        <button aria-label={t('Show more lines above')} onClick={() => expand(last - CONTEXT_STEP + 1, last)}>
          <ChevronsUp />
        </button>
      )}
      <button onClick={() => expand(first, last)}>
        {!long && <ChevronsUpDown />}
        {t('{count, plural, one {# unchanged line} other {# unchanged lines}}', { count: length })}
      </button>
      <span class="clip">{safeText(heading ?? '')}</span>
    </div>
  )
}

const reasons = (): Partial<Record<string, string>> => ({
  binary: t('Binary'),
  too_large: t('Too large to show'),
  unavailable: t('Its contents are not available'),
})

export const whyOmitted = (omitted: string) => reasons()[omitted] ?? t('Not shown')

/** A file or its diff. Lines wrap, and each can be chosen for quoting. */
export function Lines({ stretches, expand, ...props }: LinesProps & { stretches: Stretch[]; expand?: Expand }) {
  const [limit, setLimit] = useState(STEP)
  let total = 0
  const rows = stretches.map(({ above, lines }) => {
    const room = limit - total
    total += lines.length
    return (
      room > 0 && (
        <>
          {above && expand && <GapRow {...above} atEnd={lines.length === 0} expand={expand} />}
          {lines.length > 0 && <Rows {...props} lines={lines} shown={Math.min(lines.length, room)} />}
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
