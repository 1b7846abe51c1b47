import '../support/fresh-build.js'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { dirname, join } from 'node:path'
import t from 'tap'

const root = join(import.meta.dirname, '../..')
const read = (path) => readFileSync(join(root, path), 'utf8')
const found = (folders, names, pattern) =>
  folders
    .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, name)))
    .filter((path) => names.test(path))
    .flatMap((path) => [...read(path).matchAll(pattern)])

t.test('the dependencies are exactly the packages that the built code names', async (t) => {
  const loads =
    /(?:^(?:import|export) (?:.* from )?|(?<![\w.])(?:import|require|import\.meta\.resolve)\()['"`]((?:@[\w-]+\/)?\w[\w:-]*)/gm
  const names = found(['dist'], /^dist.(?!bundle|web).*\.(js|d\.ts)$/, loads).map(([, name]) => name)
  const packages = new Set(names.filter((name) => !isBuiltin(name)))
  t.strictSame([...packages].map(String).sort(), Object.keys(JSON.parse(read('package.json')).dependencies).sort())
})

t.test('CI installs every program that a test needs', async (t) => {
  const installed = [...read('.ci/run').matchAll(/apt-get install (.*)/g)].flatMap(([, line]) => line.split(' '))
  const needed = found(['test'], /\.js$/, /\bneeds\((?:'[\w-]+', )?'([\w-]+)'\)/g).map(([, name]) => name)
  t.ok(needed.includes('chromium'))
  t.strictSame(
    needed.filter((name) => !installed.includes(name)),
    [],
  )
})

t.test('every file that the code locates by name is there', async (t) => {
  const names = found(['dist'], /\.c?js$/, /\.resolve\(['"`](#[^'"`]+)/g).map(([, name]) =>
    name.replace(/\$\{tag}/, 'de'),
  )
  t.ok(names.includes('#web'))
  t.strictSame(
    names.filter((name) => !existsSync(new URL(import.meta.resolve(name)))),
    [],
  )
})

t.test('every test file brings the build up to date', async (t) => {
  function reaches(path, seen = new Set()) {
    if (path.endsWith('fresh-build.js')) return true
    if (seen.has(path)) return false
    const imports = [...read(path).matchAll(/^(?:import|.* from) '(\.[^']+\.js)'$/gm)]
    return imports.some(([, name]) => reaches(join(dirname(path), name), seen.add(path)))
  }
  const tests = readdirSync(join(root, 'test'), { recursive: true }).filter((name) => name.endsWith('.test.js'))
  t.strictSame(
    tests.filter((name) => !reaches(join('test', name))),
    [],
    'these need to import support/fresh-build.js',
  )
})
