// Finds text that the app would show without translating it.
import { isMessageCall, walk } from './source.js'

const NAMES =
  /\b(Holdfast|macOS|localhost|Claude( Code)?|Codex|GitHub|Tailscale|Caddy|nginx|Markdown|HTML|JSON|PDF|MCP|[KMG]B)\b/g
const KEYS = /^(Enter|Escape|Tab|Backspace|Home|End|Page(Up|Down)|Arrow\w+|Shift|Control|Ctrl|Alt|Meta|Esc)$/
const SHOWN_ATTRIBUTES =
  /^(aria-(label|description|valuetext)|title|placeholder|alt|label|text|message|hint|legend|subtitle|verb)$/
const CODE_ATTRIBUTES = /^(class|style|rel|sandbox|allow|d|key|accept|code|aria-keyshortcuts)$/
const CODE_CALLS = /^(querySelector(All)?|closest|matches|matchMedia|includes|startsWith|endsWith|RegExp|command|warn)$/
const CODE_ELEMENTS = ['code', 'kbd']
/** These hand their own value on, so text within them is shown if they are. */
const PASSING = ['ConditionalExpression', 'LogicalExpression', 'TemplateLiteral', 'JSXExpressionContainer']

function isCode(node) {
  if (/^(Import|ExportAll|TSLiteralType|TSTypeAlias|TSInterface)/.test(node.type)) return true
  if (node.type === 'BinaryExpression') return node.operator !== '+'
  if (node.type === 'JSXAttribute') return CODE_ATTRIBUTES.test(node.name.name)
  if (node.type === 'JSXElement') return CODE_ELEMENTS.includes(node.openingElement.name.name)
  return false
}

function isCodeIn(parent, node) {
  if (parent.key === node || parent.test === node) return true
  if (isMessageCall(parent)) return parent.arguments[0] === node
  return !!parent.arguments?.includes(node) && CODE_CALLS.test(parent.callee.property?.name ?? parent.callee.name)
}

function textOf(node) {
  if (node.type === 'TemplateLiteral') return node.quasis.map(({ value }) => value.cooked).join('0')
  return ['Literal', 'JSXText'].includes(node.type) && typeof node.value === 'string' ? node.value : ''
}

function isShown(ancestors) {
  const { type, name } = ancestors.find((each) => !PASSING.includes(each.type))
  return type === 'JSXAttribute' ? SHOWN_ATTRIBUTES.test(name.name) : type === 'JSXElement' || type === 'JSXFragment'
}

/** A capitalised word, or words with spaces around them. */
const readsAsEnglish = (text) => /(^|\s)[A-Z][a-z]+([\s.,:?!…]|$)|(^|\s)[a-z]{2,},? [a-z]{2,}([\s.,?!…]|$)/.test(text)

/** What follows a comment that says `untranslated: why` is left alone. */
export function strayText(program, code) {
  const excused = new Set(
    [...code.matchAll(/untranslated: .*\n\s*/g)].map(({ index, 0: comment }) => index + comment.length),
  )
  const found = []
  walk(program, (node, ancestors) => {
    const [parent] = ancestors
    if (parent && (excused.has(node.start) || isCode(node) || isCodeIn(parent, node))) return false
    const text = textOf(node).replace(NAMES, '').trim()
    if (!/\p{L}{2}/u.test(text) || KEYS.test(text)) return true
    if (isShown(ancestors) || readsAsEnglish(text)) found.push({ start: node.start, text: textOf(node).trim() })
    return true
  })
  return found
}
