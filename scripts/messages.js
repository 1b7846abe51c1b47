// `npm run messages`: brings the catalogues in line with the code, and lists what is left to do. A new message gets an
// empty translation, and an unused one is dropped. `check` changes nothing, and `check FILE…` looks only at that code.
import { readCatalogues, writeCatalogue } from './messages/catalogues.js'
import { checkCatalogue, checkSource, sourceFiles } from './messages/check.js'
import { byCodePoint } from './messages/icu.js'
import { checkServerEnglish } from './messages/server-english.js'

const [mode, ...files] = process.argv.slice(2)
const sources = (files.length > 0 ? files : sourceFiles()).map((file) => checkSource(file))
const messages = new Set(sources.flatMap((source) => source.messages))
const faults = sources.flatMap((source) => source.faults)
if (files.length === 0) faults.push(...checkServerEnglish(sourceFiles()))

for (let [language, catalogue] of files.length > 0 ? [] : readCatalogues()) {
  if (mode !== 'check') {
    catalogue = Object.fromEntries(
      [...messages].sort(byCodePoint).map((message) => [message, catalogue[message] ?? '']),
    )
    writeCatalogue(language, catalogue)
  }
  faults.push(...checkCatalogue(catalogue, messages).map((fault) => `${language}.json: ${fault}`))
}

if (faults.length > 0) {
  console.error([...faults, '\nSee "Text and translations" in CONTRIBUTING.md.'].join('\n'))
  process.exitCode = 1
}
