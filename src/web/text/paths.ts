// Tells the paths in a reply from its other words. Nothing here asks the server whether a file exists.

/** Without a folder or a line, only its extension tells `cart.ts` from `console.log` or `example.com`. */
const KNOWN =
  /\.([cm]?[jt]sx?|json[cl]?|mdx?|txt|html?|s?css|vue|svelte|py|ipynb|rb|go|rs|java|kt|swift|c|h|cc|[ch]pp|cs|php|lua|dart|exs?|sh|sql|ya?ml|toml|ini|xml|csv|lock|png|jpe?g|gif|webp|avif|svg|pdf|mp[34]|wav|webm|mov|zip|docx|xlsx)$/i
const NAMES = /(^|\/)(Makefile|Dockerfile|LICENSE|\.gitignore|\.env)$/
/** Products and calls that only look like files. */
const LOOKALIKES = /^((Node|Next|Nuxt|Vue|React|Three|Chart|D3|Express)\.js|(res|response)\.json)$/
const HOST = /^[\w.-]+\.(com|org|net|io|dev)(\/|$)/
const PLACE = /(?::(\d+)(?:[:–-]\d+)?|#L(\d+)(?:C\d+)?(?:-L?\d+)?)$/

/** What may be a path or a local address in running text. It ends before a sentence's punctuation. */
export const CANDIDATE =
  /((?<![\w./@~:-])[\w./@~-]{1,300}[./:][\w./@~-]{0,300}\w(?::\d+(?:[:–-]\d+)?|#L\d+)?(?:\/[\w./-]*\w)?)/

export interface FilePlace {
  path: string
  line?: number
}

/** Takes `:12`, `:12:5`, `:12-20` or `#L12` off the end. */
export function placeOf(text: string): FilePlace {
  const match = PLACE.exec(text)
  return match ? { path: text.slice(0, match.index), line: Number(match[1] ?? match[2]) } : { path: text }
}

export function looksLikePath({ path, line }: FilePlace) {
  if (!/^[\p{L}\p{N}_./@+()[\]-]{1,500}$/u.test(path) || HOST.test(path)) return false
  if (path.split('/').every((part) => LOOKALIKES.test(part))) return false
  if (NAMES.test(path) || /^[\w.][\w./-]*\w\/$/.test(path)) return true
  if (!/[^./]\.[a-z][a-z\d]{0,9}$/i.test(path)) return false
  return path.includes('/') || (!path.includes('(') && (line !== undefined || KNOWN.test(path)))
}

/** A path as seen from the session's folder `cwd`, unless it leads out of it. A relative one starts at `base`. */
export function withinFolder(path: string, cwd: string, base = '') {
  const top = cwd.split(/[\\/]/).filter(Boolean)
  const parts = /^(\/|[a-z]:)/i.test(path) ? [] : [...top, ...base.split('/').filter(Boolean)]
  for (const part of path.split(/[\\/]/)) {
    if (part === '..') parts.pop()
    else if (part && part !== '.') parts.push(part)
  }
  return top.every((part, index) => parts[index] === part) ? parts.slice(top.length).join('/') : undefined
}
