// Parses messages in the build, so that no built program loads a parser.
import { join } from 'node:path'
import { readCatalogues } from '../messages/catalogues.js'
import { compile, hasSyntax } from '../messages/icu.js'
import { messageCalls, syntaxOf } from '../messages/source.js'

const USES_MESSAGES = /\/(i18n\/index|rich)\.[jt]sx?['"]/
const WITHOUT_PARSER = "export { formatToParts } from 'intl-messageformat'\nexport const parseMessage = JSON.parse"

/** Lines stay where they are, so source maps still lead to them. */
export function compileMessagesIn(file, code) {
  if (!USES_MESSAGES.test(code)) return code
  const calls = messageCalls(syntaxOf(file, code)).filter(({ message = '' }) => hasSyntax(message))
  return calls.reduceRight(
    (rest, { literal, message }) =>
      rest.slice(0, literal.start) + JSON.stringify(compile(message)) + rest.slice(literal.end),
    code,
  )
}

function compileCatalogue(catalogue) {
  const entries = Object.entries(catalogue).filter(([, translation]) => translation)
  return JSON.stringify(Object.fromEntries(entries.map((pair) => (hasSyntax(pair[0]) ? pair.map(compile) : pair))))
}

/** For the server, which reads them when it first notifies a device in that language. */
export const compiledCatalogues = () =>
  readCatalogues().map(([language, each]) => [join('lib/i18n/locales', `${language}.json`), compileCatalogue(each)])

/** FormatJS's class is not used, but its static blocks would keep it in the app's first script. */
const withPureClass = (code) => code.replace(/(class IntlMessageFormat \{.*\n\});/s, '/* @__PURE__ */ (() => $1)();')

export const compileMessages = {
  name: 'compile-messages',
  enforce: 'pre',
  resolveId: {
    filter: { id: /^@formatjs\/icu-messageformat-parser$/ },
    handler(id, importer) {
      return this.resolve(`${id}/no-parser.js`, importer)
    },
  },
  transform: {
    filter: { id: /\.tsx?$|\/i18n\/locales\/|\/intl-messageformat\/index\.js$/ },
    handler(code, id) {
      if (id.endsWith('.json')) return { code: compileCatalogue(JSON.parse(code)), map: null }
      if (id.endsWith('.js')) return { code: withPureClass(code), map: null }
      return { code: id.endsWith('/i18n/formatjs.ts') ? WITHOUT_PARSER : compileMessagesIn(id, code), map: null }
    },
  },
}
