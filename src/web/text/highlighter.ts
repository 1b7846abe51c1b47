// A web worker: grammars are large and some are slow, so they stay off the page's thread.
import { common, createLowlight } from 'lowlight'

export type Span = [text: string, className: string]
export interface Job {
  id: number
  code: string
  language: string
}

const lowlight = createLowlight(common)
type Node = ReturnType<typeof lowlight.highlight>['children'][number]

function flatten(node: Node, className: string): Span[] {
  if (node.type === 'text') return [[node.value, className]]
  if (node.type !== 'element') return []
  const [own] = node.properties.className as string[]
  return node.children.flatMap((child) => flatten(child, own ?? className))
}

addEventListener('message', ({ data: { id, code, language } }: MessageEvent<Job>) => {
  const tree = lowlight.registered(language) ? lowlight.highlight(language, code, { prefix: 'hl-' }) : undefined
  postMessage({ id, spans: tree?.children.flatMap((node) => flatten(node, '')) })
})
