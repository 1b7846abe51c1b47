import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { root } from '../../scripts/build/state.js'
import { checkCatalogue, checkSource, sourceFiles } from '../../scripts/messages/check.js'

t.test('text outside the catalogue and wrong calls are faults, and code is not', async (t) => {
  const faultsOf = (code) => checkSource('src/web/sample.tsx', code).faults
  const wrong = {
    'const A = () => <p>hello</p>': /outside the catalogue: hello/,
    'const A = () => <input placeholder="name" />': /outside the catalogue: name/,
    'const a = (n) => toast(`${n} files changed`)': /outside the catalogue/,
    "const a = t('Save')": /in a function/,
    'const a = (text) => t(text)': /string literal/,
    "const a = () => t('Open {name}', {})": /No value is given for name/,
    "const a = (n) => t('{n, plural}', { n })": /Not an ICU message/,
  }
  for (const [code, fault] of Object.entries(wrong)) t.match(faultsOf(code), [fault], code)
  t.strictSame(faultsOf(`const A = (key) => <p class="row text">{key === 'Some key' && t('Save')}</p>`), [])
})

t.test('a missing, unused or mismatched translation is a fault', async (t) => {
  const catalogue = { Save: 'Speichern', Old: 'Alt', 'Open {name}': '{Name} öffnen' }
  t.strictSame(checkCatalogue(catalogue, new Set(['Save', 'New', 'Open {name}'])), [
    'Missing: New',
    'Has the placeholders (Name) in place of (name): Open {name}',
    'Unused: Old',
  ])
})

t.test("each error that the app translates is still in the server's words", async (t) => {
  const read = (file) => readFileSync(join(root, file), 'utf8').replaceAll('\\`', '`')
  const code = sourceFiles()
    .filter((file) => !file.startsWith('src/web/'))
    .map(read)
    .join('\n')
  const { messages } = checkSource('src/web/language/server-messages.ts')
  t.ok(messages.length > 100)
  t.strictSame(
    messages.filter((message) => !message.split(/\{\w+\}/).every((piece) => code.includes(piece))),
    [],
  )
})
