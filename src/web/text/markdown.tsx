import MarkdownIt, { type Token } from 'markdown-it'
import { h, type ComponentChild } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { safeLink } from '../../../lib/safe-text.ts'
import { Code } from './code.tsx'

// HTML in the source stays text. Tokens become elements, and no attribute is copied from them unchecked.
const parser = new MarkdownIt({ html: false, linkify: true, breaks: true, maxNesting: 20 })
// Otherwise `main.rs` and `notes.md` would be web addresses.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false })

export function Link({ href, children }: { href: string; children: ComponentChild }) {
  if (!safeLink(href)) return <span title={href}>{children}</span>
  return (
    <a href={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  )
}

const attribute = (token: Token, name: string) => String(token.attrGet(name) ?? '')

function leaf(token: Token): ComponentChild {
  switch (token.type) {
    case 'inline':
      return elements(token.children ?? [])
    case 'fence':
    case 'code_block':
      return <Code code={token.content.replace(/\n$/, '')} language={token.info.trim().split(/\s/, 1)[0]} />
    case 'code_inline':
      return <code>{token.content}</code>
    case 'softbreak':
    case 'hardbreak':
      return <br />
    case 'hr':
      return <hr />
    case 'image':
      // Loading it would tell its host whatever the agent put in the address.
      return <Link href={attribute(token, 'src')}>Image: {token.content || attribute(token, 'src')}</Link>
    default:
      return token.content
  }
}

function branch(token: Token, children: ComponentChild[]): ComponentChild {
  if (token.hidden) return children
  switch (token.tag) {
    case 'a':
      return <Link href={attribute(token, 'href')}>{children}</Link>
    case 'ol':
      return <ol start={Number(attribute(token, 'start') || 1)}>{children}</ol>
    case 'th':
    case 'td':
      return h(token.tag, { class: attribute(token, 'style').replace('text-align:', 'align-') }, children)
    case 'table':
      return (
        <div class="table" tabIndex={0}>
          <table>{children}</table>
        </div>
      )
    default:
      // The screen's own title is the only h1.
      return h(token.tag === 'h1' ? 'h2' : token.tag, null, children)
  }
}

/** Emphasis can nest without limit, which the parser's `maxNesting` does not bound. */
const MAX_DEPTH = 40

function elements(tokens: Token[]) {
  const top: ComponentChild[] = []
  const open: { token: Token; children: ComponentChild[] }[] = []
  let skipped = 0
  for (const token of tokens) {
    if (token.nesting === 1 && open.length === MAX_DEPTH) skipped++
    else if (token.nesting === -1 && skipped) skipped--
    else if (token.nesting === 1) open.push({ token, children: [] })
    else {
      const closed = token.nesting === -1 ? open.pop() : undefined
      ;(open.at(-1)?.children ?? top).push(closed ? branch(closed.token, closed.children) : leaf(token))
    }
  }
  return top
}

const Block = ({ tokens }: { tokens: Token[] }) => <>{elements(tokens)}</>

/**
 * Parses text that grows at its end. More text can change only the last two top-level blocks, so those before them are
 * kept as they are: the same elements, which Preact then skips.
 */
class GrowingDocument {
  #settledText = ''
  #settled: ComponentChild[] = []
  #references = {}

  render(text: string) {
    if (!text.startsWith(this.#settledText)) [this.#settledText, this.#settled, this.#references] = ['', [], {}]
    const tail = text.slice(this.#settledText.length)
    // A definition in the unsettled part may be half written, so it is not kept until that part settles.
    const env = { references: { ...this.#references } }
    const blocks: Token[][] = []
    for (const token of parser.parse(tail, env)) {
      if (token.level === 0 && token.nesting !== -1) blocks.push([])
      blocks.at(-1)?.push(token)
    }
    const all = [...this.#settled, ...blocks.map((tokens) => <Block tokens={tokens} />)]
    const firstOpenLine = blocks.length > 2 && blocks.at(-2)?.[0]?.map?.[0]
    if (firstOpenLine) {
      const settled = `${tail.split('\n', firstOpenLine).join('\n')}\n`
      if (Object.keys(env.references).length) parser.parse(settled, { references: this.#references })
      this.#settledText += settled
      this.#settled = all.slice(0, -2)
    }
    return all
  }
}

/** How much more of a very long text is laid out in each frame. */
const STEP = 3000

export function Markdown({ text }: { text: string }) {
  const document = useRef<GrowingDocument>(null)
  document.current ??= new GrowingDocument()
  const [limit, setLimit] = useState(STEP)
  useEffect(() => {
    if (limit < text.length) setLimit(limit + Math.max(STEP, limit >> 5))
  }, [limit, text])
  return <div class="prose">{document.current.render(text.slice(0, limit).replace(/\r\n?/g, '\n'))}</div>
}
