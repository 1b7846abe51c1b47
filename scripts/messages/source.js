// Finds the messages in a source file.
import { parseSync } from 'vite'

/** `t` and `rich` translate at once. `msg` only marks a message, for later. */
const FUNCTIONS = ['t', 'rich', 'msg']

export const syntaxOf = (file, code) => parseSync(file, code).program

/** Calls `visit` with each node and its ancestors, nearest first. It returns false to skip what is within. */
export function walk(node, visit, ancestors = []) {
  if (visit(node, ancestors) === false) return
  const within = [node, ...ancestors]
  for (const child of Object.values(node).flat()) if (child?.type) walk(child, visit, within)
}

export const isMessageCall = (node) => node.type === 'CallExpression' && FUNCTIONS.includes(node.callee.name)

/** Each call of a message function. It has no `message` if that is not a literal. */
export function messageCalls(program) {
  const calls = []
  walk(program, (node, ancestors) => {
    if (!isMessageCall(node)) return
    const [literal, values] = node.arguments
    const message = typeof literal?.value === 'string' ? literal.value : undefined
    const inFunction = ancestors.some(({ type }) => type.includes('Function'))
    calls.push({ name: node.callee.name, start: node.start, literal, message, values, inFunction })
  })
  return calls
}
