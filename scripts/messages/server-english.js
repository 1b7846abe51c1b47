// The app knows an error by its code and its exact English, so a change to either would turn its translation off.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { root } from '../build/state.js'
import { messageCalls, syntaxOf, walk } from './source.js'

const SERVER_MESSAGES_FILE = 'src/web/language/server-messages.ts'
const NOT_CODES = ['choice', 'preview']
const VALUE = '{}'

/** What an expression can read as. Anything but text, a choice of texts or one of `constants` is a value. */
function readingsOf(node, constants) {
  if (typeof node.value === 'string') return [node.value]
  if (node.type === 'ConditionalExpression')
    return [VALUE, ...[node.consequent, node.alternate].flatMap((each) => readingsOf(each, constants))]
  if (node.type === 'Identifier')
    return [VALUE, ...constants.flatMap(({ id, init }) => (id.name === node.name ? readingsOf(init, []) : []))]
  if (node.type !== 'TemplateLiteral') return [VALUE]
  const [first, ...rest] = node.quasis.map(({ value }) => value.cooked)
  return node.expressions.reduce(
    (starts, expression, index) =>
      [...new Set(readingsOf(expression, constants))].flatMap((part) =>
        starts.map((start) => start + part + rest[index]),
      ),
    [first],
  )
}

/** Every whole text that a file can say. */
function textsIn(file, code) {
  const [nodes, constants] = [[], []]
  walk(syntaxOf(file, code), (node) => {
    if (node.type === 'VariableDeclarator' && node.init) constants.push(node)
    if (node.type === 'Literal' || node.type === 'TemplateLiteral') nodes.push(node)
  })
  return new Set(nodes.flatMap((node) => readingsOf(node, constants)))
}

const read = (file) => readFileSync(join(root, file), 'utf8')

/** A fault for each of the app's server messages that none of `files` says word for word, and for each code that is gone. */
export function checkServerEnglish(files, codeOf = read) {
  const texts = new Set(files.flatMap((file) => (file.startsWith('src/web/') ? [] : [...textsIn(file, codeOf(file))])))
  const faults = []
  walk(syntaxOf(SERVER_MESSAGES_FILE, codeOf(SERVER_MESSAGES_FILE)), ({ type, key, value }) => {
    if (type !== 'Property') return
    if (!NOT_CODES.includes(key.name) && !texts.has(key.name)) faults.push(`The server has no code ${key.name}`)
    for (const { message } of messageCalls(value))
      if (!texts.has(message.replace(/\{\w+\}/g, VALUE))) faults.push(`The server does not say: ${message}`)
  })
  return faults.map((fault) => `${SERVER_MESSAGES_FILE}: ${fault}`)
}
