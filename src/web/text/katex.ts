import { render } from 'katex'
import styles from 'katex/dist/katex.min.css?url'

// Imported plainly, it would join the app's one style sheet.
const link = Object.assign(document.createElement('link'), { rel: 'stylesheet', href: styles })
document.head.append(link)

/** Until then a formula would show twice. With a top-level `await`, the bundler would split the whole app into small files. */
export const styled = new Promise((onload, onerror) => Object.assign(link, { onload, onerror }))

const MAX_LENGTH = 10_000

/** False if it cannot. Without `trust`, a formula can have no link, picture, class or style. */
export function typeset(tex: string, element: HTMLElement, displayMode: boolean) {
  if (tex.length > MAX_LENGTH) return false
  try {
    render(tex, element, { displayMode, trust: false, strict: 'ignore', maxSize: 20, maxExpand: 500 })
    return true
  } catch {
    return false
  }
}
