// Builds the stale parts of `dist`. A server or a keeper that runs from there loads files as it needs them, and must
// never find one missing or half written.
import { spawnSync } from 'node:child_process'
import { existsSync, linkSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, sep } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { dist, filesIn, readState, snapshot, staleParts, STATE } from './build/state.js'

const LOCK = join(dist, '.build.lock')
const DRAFT = join(dist, `.build.${process.pid}`)

/** Waits for any other build. The lock names its process, so that one that was killed holds nothing. */
async function lock() {
  mkdirSync(dist, { recursive: true })
  writeFileSync(DRAFT, String(process.pid))
  for (;;) {
    try {
      linkSync(DRAFT, LOCK)
      break
    } catch (error) {
      if (error.code !== 'EEXIST') throw error
    }
    try {
      process.kill(Number(readFileSync(LOCK, 'utf8')), 0)
    } catch ({ code }) {
      if (code !== 'ENOENT') rmSync(LOCK, { force: true })
    }
    await sleep(50)
  }
  rmSync(DRAFT)
  process.on('exit', () => rmSync(LOCK, { force: true }))
}

function replace(file, bytes) {
  if (existsSync(file) && readFileSync(file).equals(Buffer.from(bytes))) return
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(DRAFT, bytes, { mode: String(bytes.slice(0, 2)) === '#!' ? 0o777 : 0o666 })
  renameSync(DRAFT, file)
}

/** Whether a program may be running from `dist`. Without `ps` there is no telling. */
function mayBeInUse() {
  const { status, stdout } = spawnSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8', maxBuffer: Infinity })
  return status !== 0 || stdout.includes(dist + sep) || / (scripts\/start\.js|dist\/(bundle|src\/cli)\/)/.test(stdout)
}

await lock()
const state = readState()
const stampOf = snapshot()

async function make(part) {
  const makers = await import('./build/parts.js')
  return { part, ...(await makers[part]()) }
}

const results = await Promise.allSettled(staleParts(state, stampOf).map(make))
const failure = results.find(({ status }) => status === 'rejected')?.reason
if (failure) {
  console.error(failure.stdout || failure.message)
  process.exit(1)
}
for (const { part, files, read } of results.map(({ value }) => value)) {
  for (const [name, bytes] of files) replace(join(dist, name), bytes)
  state[part] = { read, wrote: files.map(([name]) => name), stamp: stampOf(part, read) }
}
replace(STATE, JSON.stringify(state))

const current = new Set(Object.values(state).flatMap(({ wrote }) => wrote))
const leftOver = filesIn(dist).filter((name) => !current.has(name))
if (leftOver.length > 0 && !mayBeInUse()) for (const name of leftOver) rmSync(join(dist, name))
