import { X } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { baseName, count } from '../../../lib/display/format.ts'
import { safeText } from '../../../lib/safe-text.ts'
import type { HunkLine } from '../../client/index.ts'
import type { ScreenProps } from '../server.ts'
import { IconButton } from '../ui/buttons.tsx'

/** Neighbouring lines of one file. */
interface Quotation {
  path: string
  lines: HunkLine[]
}

/** A minified file can have megabytes in one line. */
const LONGEST = 2000
const SIGNS = { same: ' ', added: '+', removed: '-' }

export const shortened = (text: string) =>
  text.length > LONGEST
    ? `${text.slice(0, LONGEST).toWellFormed()}… (${count(text.length - LONGEST, 'more character')})`
    : text

/** Such as `cart.js:3-5`. A removed line has only the number that it had, so it counts only among its like. */
function placeOf({ path, lines }: Quotation) {
  const kept = lines.filter(({ kind }) => kind !== 'removed')
  const numbers = (kept.length ? kept : lines).map(({ number }) => number)
  const range = numbers.length > 1 ? `${numbers[0]}-${numbers.at(-1)}` : numbers[0]
  return `${path}:${range}${kept.length ? '' : ' (removed)'}`
}

function asMessage(quotation: Quotation, comment: string) {
  const { lines } = quotation
  const mixed = lines.some(({ kind }) => kind !== lines[0]?.kind)
  const quoted = lines.map(({ kind, text }) => `> ${mixed ? SIGNS[kind] : ''}${shortened(text)}`)
  return `${placeOf(quotation)}\n${quoted.join('\n')}\n\n${comment.trim()}`
}

export interface Quoting {
  chosen?: Quotation
  /** `among` are the lines next to `line`, over which a choice can stretch. */
  tap(path: string, line: HunkLine, among: HunkLine[]): void
}

/** A tap chooses a line, a second tap stretches the choice to another, and a tap inside it starts again. */
function afterTap(chosen: HunkLine[], line: HunkLine, among: HunkLine[]) {
  if (chosen.includes(line)) return chosen.length > 1 ? [line] : []
  const [from, at] = [among.indexOf(chosen[0]!), among.indexOf(line)]
  return from < 0 ? [line] : among.slice(Math.min(from, at), Math.max(from + chosen.length, at + 1))
}

/** Quotes go to the session's unsent message, and the reader stays where they are to quote more. */
export function useQuoting({ server, id }: ScreenProps) {
  const [chosen, choose] = useState<Quotation>()
  const [comment, setComment] = useState('')
  const [quoted, setQuoted] = useState(0)

  const quoting: Quoting = {
    chosen,
    tap(path, line, among) {
      const lines = afterTap(chosen?.lines ?? [], line, among)
      choose(lines.length ? { path, lines } : undefined)
    },
  }

  function quote(event: Event) {
    event.preventDefault()
    server.draft(id).append(asMessage(chosen!, comment))
    choose(undefined)
    setComment('')
    setQuoted(quoted + 1)
  }

  const footer = chosen ? (
    <form class="quoting" onSubmit={quote}>
      <code class="clip">{safeText(placeOf({ ...chosen, path: baseName(chosen.path) }))}</code>
      <IconButton class="small" icon={X} label="Cancel" onClick={() => choose(undefined)} />
      <input
        class="input"
        aria-label="Comment"
        placeholder="Comment (optional)"
        value={comment}
        onInput={({ currentTarget }) => setComment(currentTarget.value)}
      />
      <button class="button primary">Quote</button>
    </form>
  ) : (
    quoted > 0 && (
      <div class="quoting">
        <span role="status">{count(quoted, 'quote')} added to your message</span>
        <a class="button primary" href={server.link(`/s/${id}`)}>
          Open it
        </a>
      </div>
    )
  )
  return { quoting, footer }
}
