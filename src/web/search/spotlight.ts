import { useLayoutEffect } from 'preact/hooks'
import type { Aim } from '../chat/reading-place.ts'
import { patternOf, type SearchTarget } from './search-target.ts'

const MOST_MARKS = 50
const OWN_OUTPUT = ':scope > .fold > .fold-body > .output > pre'

/** Where the text is in an element, across the spans that colour it. */
function rangesIn(element: Element, searchTarget: SearchTarget): Range[] {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT)
  let [node, start] = [walker.nextNode() as Text, 0]
  function point(offset: number) {
    for (; offset > start + node.length; node = walker.nextNode() as Text) start += node.length
    return [node, offset - start] as const
  }
  const ranges: Range[] = []
  for (const { 0: found, index } of element.textContent.matchAll(patternOf(searchTarget))) {
    const range = new Range()
    const [first, offset] = point(index + 1)
    range.setStart(first, offset - 1)
    range.setEnd(...point(index + found.length))
    if (ranges.push(range) === MOST_MARKS) break
  }
  return ranges
}

/** Output and code scroll by themselves. */
function showWithinBox(range: Range) {
  const box = range.startContainer.parentElement?.closest('pre')
  if (!box) return
  const [inner, outer] = [range.getBoundingClientRect(), box.getBoundingClientRect()]
  box.scrollTop += inner.top - outer.top - outer.height / 3
  if (inner.right > outer.right) box.scrollLeft += inner.left - outer.left - outer.width / 3
}

interface SpotlightProps {
  content: { current: HTMLElement | null }
  searchTarget: SearchTarget
  aim: (target: Aim) => void
}

/**
 * Marks the found text in the innermost `.found` entry, again whenever more of that is loaded or laid out. `aim` is told
 * how to find what the reader should see.
 */
export default function Spotlight({ content, searchTarget, aim }: SpotlightProps) {
  useLayoutEffect(() => {
    let [entry, ranges]: [Element | undefined, Range[]] = [undefined, []]
    function mark() {
      const before = ranges[0]
      entry = [...content.current!.querySelectorAll('.found')].at(-1)
      // A tool's call and its result share an entry, and often their words.
      const { pos } = searchTarget
      const output = !entry?.matches(`[data-pos="${pos}"], [data-step="${pos}"]`) && entry?.querySelector(OWN_OUTPUT)
      ranges = entry ? rangesIn(output || entry, searchTarget) : []
      if (ranges[0] && !before?.toString()) showWithinBox(ranges[0])
      // Firefox before 140 cannot mark text. The entry is tinted all the same.
      CSS.highlights?.set('found', new Highlight(...ranges))
    }
    const observer = new MutationObserver((changes) => {
      if (!entry?.isConnected || changes.some(({ target }) => entry!.contains(target))) mark()
    })
    observer.observe(content.current!, { childList: true, characterData: true, subtree: true })
    mark()
    aim({ find: () => (ranges[0] ?? entry)?.getBoundingClientRect() })
    return () => {
      observer.disconnect()
      CSS.highlights?.delete('found')
    }
  }, [searchTarget])
  return null
}
