// The one reading of Markdown. The app draws its tokens, and search and previews take their text.
import MarkdownIt, { type StateCore, type StateInline } from 'markdown-it'
import cjkFriendly from 'markdown-it-cjk-friendly'
import { blockMath, inlineMath } from './math.ts'

const BREAK = /<br ?\/?>/iy

/** The only tag that is understood, since a table's cell has no other way to break a line. */
function lineBreak(state: StateInline, silent: boolean) {
  BREAK.lastIndex = state.pos
  if (!BREAK.test(state.src)) return false
  state.pos = BREAK.lastIndex
  if (!silent) state.push('hardbreak', 'br', 0)
  return true
}

/** Turns the `[x]` that starts a list item into a `checkbox` token, whose `info` is what the brackets held. */
function taskLists({ tokens, Token }: StateCore) {
  for (const [index, { content, children }] of tokens.entries()) {
    const text = children?.[0]
    if (tokens[index - 2]?.type !== 'list_item_open' || text?.type !== 'text') continue
    const box = /^\[([ x])\] /i.exec(content)
    if (!box || !text.content.startsWith(box[0])) continue
    text.content = text.content.slice(box[0].length)
    children!.unshift(Object.assign(new Token('checkbox', '', 0), { info: box[1]!.trim() }))
  }
}

/** HTML in the source stays text. */
export const parser = new MarkdownIt({ html: false, linkify: true, breaks: true, maxNesting: 20 }).use(cjkFriendly)
// Otherwise `main.rs` and `notes.md` would be web addresses.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false })
const isHarmless = parser.validateLink.bind(parser)
parser.validateLink = (url) => url.startsWith('file:///') || isHarmless(url)
parser.inline.ruler.before('escape', 'math', inlineMath)
parser.inline.ruler.push('line_break', lineBreak)
parser.block.ruler.after('fence', 'math', blockMath, { alt: ['paragraph', 'blockquote', 'list'] })
parser.core.ruler.push('task_lists', taskLists)
