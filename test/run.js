// `npm test`: runs the given test files, or all. tap's own runner takes them in no useful order, and its loader costs each
// file half a second.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { dirname, join, relative } from 'node:path'
import t from 'tap'

const TIMES = join(import.meta.dirname, '../.tap/times.json')
/** Until the file has loaded tap, and sets its own. */
const FILE_TIMEOUT_MS = 180_000
/** For a test's own process only, which would spend a fifth of its time on optimizing Node's module loader and `fetch`. */
const NODE_FLAGS = ['--no-opt', '--liftoff-only']

function lastTimes() {
  try {
    return JSON.parse(readFileSync(TIMES, 'utf8'))
  } catch {
    return {}
  }
}

const all = readdirSync(import.meta.dirname, { recursive: true })
  .filter((name) => name.endsWith('.test.js'))
  .map((name) => relative('.', join(import.meta.dirname, name)))
const files = process.argv.length > 2 ? process.argv.slice(2) : all

// The slowest go first, so that none is left to run alone at the end. With no time yet, a browser makes a file slow.
const times = lastTimes()
for (const file of files) times[file] ??= readFileSync(file, 'utf8').includes('/browser.js') ? 60_000 : 10_000
files.sort((a, b) => times[b] - times[a])

t.setTimeout(0)
// Tests spend about half of their time waiting.
t.jobs = Number(process.env.TAP_JOBS ?? Math.min(2 * availableParallelism() + 1, 16))

const failed = []
async function run(file) {
  const node = [process.execPath, ...NODE_FLAGS, '--import', import.meta.resolve('./support/plain-children.js'), file]
  // `t.spawn` always puts tap's loader in NODE_OPTIONS, which records coverage that nothing reads.
  const args = ['-u', 'NODE_OPTIONS', ...node]
  const { ok, time } = await t.spawn('env', args, { buffered: true, timeout: FILE_TIMEOUT_MS }, file)
  times[file] = time
  if (!ok) failed.push(file)
}
await Promise.all(files.map(run))

for (const file of failed) t.comment(`Failed: ${file}`)
mkdirSync(dirname(TIMES), { recursive: true })
writeFileSync(TIMES, JSON.stringify(times))
