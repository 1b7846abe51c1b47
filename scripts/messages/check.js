// What can be wrong with the messages in the code, and with their translations.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { normalizePath } from 'vite'
import { filesIn, root, sourceFolders } from '../build/state.js'
import { hasSyntax, placeholdersOf } from './icu.js'
import { messageCalls, syntaxOf } from './source.js'
import { strayText } from './stray-text.js'

/** All text in these is for the app's users. */
const TRANSLATED = /^(src\/web\/|lib\/display\/|lib\/notices\.ts|plugins\/notifications\/wording\.ts)/
const BUILT_IN_TAGS = ['<b>', '<code>']

export const sourceFiles = () =>
  sourceFolders()
    .flatMap((folder) => filesIn(join(root, folder)).map((name) => normalizePath(join(folder, name))))
    .filter((name) => /\.tsx?$/.test(name))
    .sort()

function faultOfCall({ name, message, values, inFunction }) {
  if (message === undefined) return 'The message must be a string literal'
  if (!inFunction && name !== 'msg') return 'No language is loaded yet: call this in a function'
  if (!hasSyntax(message)) return values || name === 'rich' ? 'It has no placeholder: use t(message)' : undefined
  let needed
  try {
    needed = placeholdersOf(message)
  } catch (error) {
    return `Not an ICU message (${error.message})`
  }
  if (name === 'msg') return undefined
  if (name === 't' && needed.some((each) => each.startsWith('<'))) return 'A message with tags needs rich()'
  const given = values?.properties?.map(({ key }) => key?.name) ?? []
  const missing = needed.filter((each) => !BUILT_IN_TAGS.includes(each) && !given.includes(each.replace(/[<>]/g, '')))
  return missing.length > 0 ? `No value is given for ${missing.join(', ')}` : undefined
}

/** A file's messages and faults. */
export function checkSource(file, code = readFileSync(join(root, file), 'utf8')) {
  if (!TRANSLATED.test(file) && !code.includes('/i18n/index.ts')) return { messages: [], faults: [] }
  const program = syntaxOf(file, code)
  const calls = messageCalls(program)
  const stray = TRANSLATED.test(file) ? strayText(program, code) : []
  const faults = [
    ...calls.map((call) => [call.start, faultOfCall(call)]),
    ...stray.map(({ start, text }) => [start, `Text outside the catalogue: ${text.replace(/\s+/g, ' ')}`]),
  ]
  return {
    messages: calls.flatMap(({ message }) => message ?? []),
    faults: faults
      .filter(([, fault]) => fault)
      .map(([start, fault]) => `${file}:${code.slice(0, start).split('\n').length}: ${fault}`),
  }
}

function faultOfTranslation(message, translation) {
  if (!translation) return 'Missing'
  try {
    const [wanted, found] = [message, translation].map((text) => placeholdersOf(text).join(', '))
    return wanted === found ? undefined : `Has the placeholders (${found}) in place of (${wanted})`
  } catch (error) {
    return `Not an ICU message (${error.message})`
  }
}

/** `messages` is the set of those that the code has. */
export const checkCatalogue = (catalogue, messages) =>
  [...new Set([...messages, ...Object.keys(catalogue)])].flatMap((message) => {
    const fault = messages.has(message) ? faultOfTranslation(message, catalogue[message]) : 'Unused'
    return fault ? `${fault}: ${message}` : []
  })
