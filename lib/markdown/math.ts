// Finds formulas, as tokens of the type `math`. Those that stand on lines of their own are marked `block`.
import type { StateBlock, StateInline } from 'markdown-it'

/**
 * Pandoc's rule keeps "$5 and $6" as money: there is no space inside either dollar, and no digit after the last. Here
 * no letter may touch one either, and no backtick lie between, which keeps "$HOME/$USER" as it is.
 */
const INLINE =
  /\$\$([^$`]{1,2000})\$\$|(?<![a-z\d$])\$(?![\s{(][A-Z_]{2}|\s)((?:[^$`\\\n]|\\.){1,1000})(?<!\s)\$(?![\w{(])|(?<![a-z\d])\\\((.{1,1000}?)\\\)/y

export function inlineMath(state: StateInline, silent: boolean) {
  INLINE.lastIndex = state.pos
  const match = INLINE.exec(state.src)
  if (!match || INLINE.lastIndex > state.posMax) return false
  state.pos = INLINE.lastIndex
  if (!silent) state.push('math', '', 0).content = match[1] ?? match[2] ?? match[3]!
  return true
}

const CLOSING: Record<string, string | undefined> = { $$: '$$', '\\[': '\\]' }
const MAX_LINES = 100

/** As in TeX, a formula has no empty line. So one that is never closed changes nothing after its own paragraph. */
export function blockMath(state: StateBlock, first: number, end: number, silent: boolean) {
  const lineAt = (line: number) => state.src.slice(state.bMarks[line]! + state.tShift[line]!, state.eMarks[line])
  const closing = CLOSING[lineAt(first).slice(0, 2)]
  if (!closing) return false
  let formula = ''
  for (let line = first; line < Math.min(end, first + MAX_LINES) && !state.isEmpty(line); line++) {
    const text = (line === first ? lineAt(line).slice(2) : lineAt(line)).trimEnd()
    const at = text.indexOf(closing)
    formula += `${at < 0 ? text : text.slice(0, at)}\n`
    if (at < 0) continue
    if (at + closing.length < text.length || !formula.trim()) return false
    if (silent) return true
    state.line = line + 1
    Object.assign(state.push('math', '', 0), { block: true, content: formula.trim(), map: [first, state.line] })
    return true
  }
  return false
}
