import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { root } from '../build/state.js'

const FOLDER = join(root, 'lib/i18n/locales')

/** Each language's tag, with its translations by their English. */
export const readCatalogues = () =>
  readdirSync(FOLDER).map((name) => [basename(name, '.json'), JSON.parse(readFileSync(join(FOLDER, name), 'utf8'))])

export const writeCatalogue = (language, catalogue) =>
  writeFileSync(join(FOLDER, `${language}.json`), `${JSON.stringify(catalogue, null, 2)}\n`)
