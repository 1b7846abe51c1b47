import '../support/fresh-build.js'
import t from 'tap'
import { checkCatalogue, checkSource } from '../../scripts/messages/check.js'
import { checkServerEnglish } from '../../scripts/messages/server-english.js'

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

t.test("a change to the server's English or code is a fault, since it would turn a translation off", async (t) => {
  const app = "const SERVER_MESSAGES = { gone: [msg('{path} is gone. Choose another.')] }"
  const faultsOf = (server) =>
    checkServerEnglish(['plugins/sample.ts'], (file) => (file.startsWith('plugins/') ? server : app))
  const refusal = (code, text) => `const ADVICE = 'Choose another.'; new Refusal(404, '${code}', \`${text}\`)`
  t.strictSame(faultsOf(refusal('gone', '${at.path} is gone. ${ADVICE}')), [])
  t.match(faultsOf(refusal('gone', '${path} is gone. ${ADVICE} Or wait.')), [/does not say: {path} is gone/])
  t.match(faultsOf(refusal('lost', '${path} is gone. ${ADVICE}')), [/no code gone/])
})
