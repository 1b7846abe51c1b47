import { parse, TYPE } from '@formatjs/icu-messageformat-parser'

/** An order that is the same in every locale. */
export const byCodePoint = (a, b) => (a < b ? -1 : 1)

/** Other messages are shown as they are, and never parsed. */
export const hasSyntax = (message) => /[{<]/.test(message)

/** The values and tags that a message needs, as `name` and `<name>`. Throws if it is not ICU. */
export function placeholdersOf(message) {
  const within = (elements) =>
    elements.flatMap(({ type, value, children = [], options = {} }) => [
      ...(type === TYPE.literal || type === TYPE.pound ? [] : [type === TYPE.tag ? `<${value}>` : value]),
      ...within([...children, ...Object.values(options).flatMap((option) => option.value)]),
    ])
  return [...new Set(within(parse(message)))].sort(byCodePoint)
}

/** What stands for a message in built code: its syntax tree as JSON, after any `meaning::`. */
export function compile(message) {
  const [, meaning = '', text] = /^([a-z ]+::)?(.*)$/s.exec(message)
  return meaning + JSON.stringify(parse(text))
}
