import { readFileSync } from 'node:fs'

/** Windows PowerShell's `>` writes UTF-16, and so can Notepad. JSON begins with ASCII, so a zero byte tells too. */
export function readEditedText(file: string) {
  const bytes = readFileSync(file)
  const [first, second] = bytes
  const encoding = first === 0xff || second === 0 ? 'utf-16le' : first === 0xfe || first === 0 ? 'utf-16be' : 'utf-8'
  return new TextDecoder(encoding).decode(bytes)
}

/** What people write by hand that JSON does not allow. The first alternative skips the strings that are right. */
const MISTAKE =
  /"(?:[^"\\\n]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*"|(?<comment>\/[/*]|#)|(?<comma>,(?=\s*[\]}]))|(?<quote>['“”‘’])|(?<backslash>"[^"\n]*\\)/g
const ADVICE = {
  comment: 'has a comment, which JSON does not allow. Remove it',
  comma: 'has a comma after the last item, which JSON does not allow. Remove it',
  quote: 'has a single or curly quote. JSON needs straight double quotes',
  backslash: 'has a single backslash. In JSON, write each one twice',
}

function mistakeIn(text: string) {
  for (const { groups, index } of text.matchAll(MISTAKE)) {
    const advice = Object.entries(ADVICE).find(([kind]) => groups?.[kind])?.[1]
    if (advice) return `line ${text.slice(0, index).split('\n').length} ${advice}`
  }
  return undefined
}

/** Reads JSON that a person may have written, with any editor. An empty file is an empty object. */
export function readEditedJson(file: string): unknown {
  const text = readEditedText(file)
  try {
    return JSON.parse(text.trim() || '{}')
  } catch (error) {
    throw new Error(mistakeIn(text) ?? `it is not JSON (${(error as Error).message})`)
  }
}
