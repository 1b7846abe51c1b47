import type { Token } from 'markdown-it'
import { h, type ComponentChild } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import { parser } from '../../../lib/markdown/parser.ts'
import { safeText } from '../../../lib/safe-text.ts'
import { lazy } from '../ui/lazy.tsx'
import { Code } from './code.tsx'
import { Formula } from './formula.tsx'
import { Link, Mention, Picture, withMentions } from './links.tsx'

const Diagram = lazy(() => import('./diagram.tsx'))

// Tokens become elements, and no attribute is copied from them unchecked.
const attribute = (token: Token, name: string) => String(token.attrGet(name) ?? '')

function codeBlock({ content, info, map }: Token) {
  const code = content.replace(/\n$/, '')
  const language = info.trim().split(/\s/, 1)[0]
  // A fence that is still streaming spans no closing line.
  const closed = map![1] - map![0] === code.split('\n').length + 2
  if (closed && language === 'mermaid') return <Diagram source={safeText(code)} />
  if (closed && language === 'math') return <Formula tex={safeText(code)} block />
  return <Code code={code} language={language} />
}

/** `linked` says that it is inside a link. */
function leaf(token: Token, linked: boolean): ComponentChild {
  switch (token.type) {
    case 'inline':
      return elements(token.children ?? [])
    case 'fence':
    case 'code_block':
      return codeBlock(token)
    case 'code_inline': {
      const code = <code dir="ltr">{safeText(token.content)}</code>
      return linked ? code : <Mention text={token.content}>{code}</Mention>
    }
    case 'math':
      return <Formula tex={safeText(token.content)} block={token.block} />
    case 'checkbox':
      return <input class="task" type="checkbox" checked={!!token.info} disabled aria-label={t('Done')} />
    case 'softbreak':
    case 'hardbreak':
      return <br />
    case 'hr':
      return <hr />
    case 'image':
      return <Picture src={attribute(token, 'src')} alt={safeText(token.content)} linked={linked} />
    default:
      return linked ? safeText(token.content) : withMentions(safeText(token.content))
  }
}

function branch(token: Token, children: ComponentChild[]): ComponentChild {
  // A block takes its direction from its first letter. That skips parts with a `dir` of their own, so they have none.
  const dir = token.block && token.level === 0 ? 'auto' : undefined
  if (token.hidden) return children
  switch (token.tag) {
    case 'a':
      return <Link href={attribute(token, 'href')}>{children}</Link>
    case 'ol':
      return (
        <ol dir={dir} start={Number(attribute(token, 'start') || 1)}>
          {children}
        </ol>
      )
    case 'th':
    case 'td':
      // The span has its text's direction and the cell the table's, so that a number stays under its heading.
      return h(
        token.tag,
        { class: attribute(token, 'style').replace('text-align:', 'align-') },
        <span>{children}</span>,
      )
    case 'table':
      return (
        <div class="table" dir={dir} tabIndex={0}>
          <table>{children}</table>
        </div>
      )
    default:
      // The screen's own title is the only h1.
      return h(token.tag === 'h1' ? 'h2' : token.tag, { dir }, children)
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
      const linked = open.some((outer) => outer.token.tag === 'a')
      ;(open.at(-1)?.children ?? top).push(closed ? branch(closed.token, closed.children) : leaf(token, linked))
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
