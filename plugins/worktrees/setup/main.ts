// The program that runs a set-up command. It outlives the server, so a restart neither cuts the command off nor runs
// it twice. It keeps its report up to date, and ends whatever the command leaves running.
import { spawn } from 'node:child_process'
import { renameSync, writeFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { ProcessTree, signal } from '../../../lib/node/processes.ts'
import { fileClock } from '../untouched.ts'
import { filesOf, GRACE_MS, REPORT_EVERY_MS, type Report } from './run.ts'

const MAX_OUTPUT = 64 * 1024
/** Something that is spared, such as a tmux server, may hold the pipes for ever. */
const DRAIN_MS = 500

const [record = '', command = ''] = process.argv.slice(2)
const files = filesOf(record)
const report: Report = { output: '' }
let unsaved = false

function save() {
  writeFileSync(`${record}.new`, JSON.stringify(report), { mode: 0o600 })
  renameSync(`${record}.new`, record)
  unsaved = false
}

function add(text: string) {
  const output = report.output + text
  report.cut ||= output.length > MAX_OUTPUT
  report.output = output.slice(-MAX_OUTPUT)
  unsaved = true
}

// From here on it counts as having run.
save()
const from = await fileClock(files.clock)
const grouped = process.platform !== 'win32'
const shell = (grouped && process.env.SHELL) || true
// The space keeps the shell from taking the command for an option.
const child = spawn(` ${command}`, { shell, detached: grouped, stdio: ['ignore', 'pipe', 'pipe'], windowsHide: true })
for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', add)
const closed = new Promise((resolve) => child.on('close', resolve))
const saving = setInterval(() => {
  try {
    if (unsaved) save()
  } catch {
    // The disk may have room again by the end.
  }
}, REPORT_EVERY_MS)

const ending = await new Promise<NonNullable<Report['ending']>>((resolve) => {
  child.on('exit', (exitCode, by) => resolve({ exitCode: exitCode ?? undefined, signal: by ?? undefined }))
  child.on('error', ({ message }) => resolve((add(message), { exitCode: 127 })))
  process.on('SIGTERM', () => resolve({ signal: 'SIGTERM' }))
})

const tree = new ProcessTree(files)
if (child.pid && !grouped)
  spawn('taskkill', ['/pid', String(child.pid), '/t', '/f'], { windowsHide: true }).on('error', () => {})
await tree.terminate(GRACE_MS, [])
// The group also has those that have cleared their environment and lost their parent.
if (child.pid && grouped) signal(-child.pid, 'SIGKILL')
await tree.kill()
await Promise.race([closed, sleep(DRAIN_MS)])
clearInterval(saving)
Object.assign(report, { ending, period: [from, await fileClock(files.clock)] })
save()
process.exit()
