// What each part of `dist` was built from, and so which parts are stale. Every test file asks, so it loads no tool.
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join, relative } from 'node:path'

export const root = join(import.meta.dirname, '../..')
export const dist = join(root, 'dist')
/** For each part: the files that it `read` and `wrote`, and the `stamp` of its inputs. */
export const STATE = join(dist, '.build.json')

export const sourceFolders = () =>
  JSON.parse(readFileSync(join(root, 'tsconfig.json'), 'utf8')).include.filter((name) => existsSync(join(root, name)))

/** The files below a folder, relative to it. Hidden ones, such as an editor's, are left out. */
export const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.name.startsWith('.'))
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))

export function readState() {
  try {
    return JSON.parse(readFileSync(STATE, 'utf8'))
  } catch {
    return {}
  }
}

/** Notes when each file last changed. Returns a function that gives a part's stamp as of now, from what it read. */
export function snapshot() {
  const below = (folder) => filesIn(join(root, folder)).map((name) => join(folder, name))
  const settings = ['package.json', 'package-lock.json', 'tsconfig.json', ...below('scripts/build')]
  const sources = sourceFolders().flatMap(below)
  const changed = new Map([...settings, ...sources].map((name) => [name, statSync(join(root, name)).ctimeMs]))
  const isWeb = (name) => name.startsWith(join('src/web/'))
  const own = { modules: sources.filter((name) => !isWeb(name)), web: sources.filter(isWeb) }

  return function stampOf(part, read) {
    const inputs = [...settings, ...(own[part] ?? []), ...read].map((name) => `${name} ${changed.get(name)}`)
    return createHash('sha256').update(inputs.sort().join('\n')).digest('hex')
  }
}

export function staleParts(state = readState(), stampOf = snapshot()) {
  const isFresh = (part, { read, wrote, stamp }) =>
    stamp === stampOf(part, read) && wrote.every((name) => existsSync(join(dist, name)))
  return ['modules', 'cli', 'server', 'web'].filter((part) => !state[part] || !isFresh(part, state[part]))
}

/** Builds if anything is stale, in another process, so that this one is not left with the tools in its memory. */
export function ensureBuilt() {
  if (staleParts().length === 0) return
  const { status } = spawnSync(process.execPath, [join(root, 'scripts/build.js')], { stdio: ['ignore', 2, 2] })
  if (status !== 0) throw new Error('The build failed.')
}
