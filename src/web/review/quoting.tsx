import { X } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { baseName } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import { safeText } from '../../../lib/safe-text.ts'
import type { HunkLine } from '../../client/index.ts'
import type { ScreenProps } from '../server.ts'
import { IconButton } from '../ui/buttons.tsx'
import { wide } from './wide.ts'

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
    ? `${text.slice(0, LONGEST).toWellFormed()}… (${t('{count, plural, one {# more character} other {# more characters}}', { count: text.length - LONGEST })})`
    : text

/** Such as `cart.js:3-5`. A removed line has only the number that it had, so it counts only among its like. */
function placeOf({ path, lines }: Quotation) {
  const kept = lines.filter(({ kind }) => kind !== 'removed')
  const numbers = (kept.length ? kept : lines).map(({ number }) => number)
  const range = numbers.length > 1 ? `${numbers[0]}-${numbers.at(-1)}` : numbers[0]
  const place = `${path}:${range}`
  return kept.length ? place : t('{place} (removed)', { place })
}

function asText(quotation: Quotation) {
  const { lines } = quotation
  const mixed = lines.some(({ kind }) => kind !== lines[0]?.kind)
  const quoted = lines.map(({ kind, text }) => `> ${mixed ? SIGNS[kind] : ''}${shortened(text)}`)
  return `${placeOf(quotation)}\n${quoted.join('\n')}\n\n`
}

export interface Quoting {
  chosenIn(path: string): (line: HunkLine) => boolean
  /** `among` are the lines next to `line`, over which a choice can stretch. */
  tap(path: string, line: HunkLine, among: HunkLine[]): void
}

/** Lines are told by what they say, so that a choice outlasts a refresh. */
const keyOf = ({ kind, number, text }: HunkLine) => `${kind} ${number} ${text}`

/**
 * A tap chooses a line, a second tap stretches the choice to another, and a tap inside it starts again. What is
 * chosen in other hunks and files stays.
 */
function afterTap(chosen: Quotation[], path: string, line: HunkLine, among: HunkLine[]) {
  const places = new Map(among.map((each, index) => [keyOf(each), index]))
  const here = chosen.filter((each) => each.path === path && each.lines.some((old) => places.has(keyOf(old))))
  const taken = here.flatMap(({ lines }) => lines.flatMap((old) => places.get(keyOf(old)) ?? []))
  const at = among.indexOf(line)
  const stretched = among.slice(Math.min(at, ...taken), Math.max(at, ...taken) + 1)
  const lines = taken.includes(at) ? (taken.length > 1 ? [line] : []) : stretched
  const others = chosen.filter((each) => !here.includes(each))
  return lines.length > 0 ? [...others, { path, lines }] : others
}

/** Quotes go to the session's unsent message, and the reader stays where they are to quote more. */
export function useQuoting({ server, id }: ScreenProps) {
  const [chosen, setChosen] = useState<Quotation[]>([])
  const [comment, setComment] = useState('')
  const [quoted, setQuoted] = useState(0)

  /** A comment goes with the lines that it is about. */
  function choose(next: Quotation[]) {
    setChosen(next)
    if (next.length === 0) setComment('')
  }

  const quoting: Quoting = {
    chosenIn(path) {
      const keys = new Set(chosen.flatMap((each) => (each.path === path ? each.lines.map(keyOf) : [])))
      return (line) => keys.size > 0 && keys.has(keyOf(line))
    },
    tap: (path, line, among) => choose(afterTap(chosen, path, line, among)),
  }

  function quote(event: Event) {
    event.preventDefault()
    server.draft(id).append(chosen.map(asText).join('') + comment.trim())
    choose([])
    setQuoted(quoted + 1)
  }

  const footer =
    chosen.length > 0 ? (
      <form class="quoting" onSubmit={quote}>
        <code class="clip">
          {safeText(chosen.map((each) => placeOf({ ...each, path: baseName(each.path) })).join(', '))}
        </code>
        <IconButton class="small" icon={X} label={t('Cancel')} onClick={() => choose([])} />
        <input
          class="input"
          aria-label={t('Comment')}
          placeholder={t('Comment (optional)')}
          value={comment}
          onInput={({ currentTarget }) => setComment(currentTarget.value)}
        />
        <button class="button primary">{t('Quote')}</button>
      </form>
    ) : (
      quoted > 0 && (
        <div class="quoting">
          <span role="status">
            {t('{count, plural, one {# quote} other {# quotes}} added to your message', { count: quoted })}
          </span>
          {!wide.value && (
            <a class="button primary" href={server.link(`/s/${id}`)}>
              {t('Open it')}
            </a>
          )}
        </div>
      )
    )
  return { quoting, footer }
}
