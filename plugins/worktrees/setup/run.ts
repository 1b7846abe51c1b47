// The server's side of one run of a set-up command.
import { spawn } from 'node:child_process'
import { mkdir, readFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { keeperRuns, MARK, ProcessTree } from '../../../lib/node/processes.ts'
import type { Period } from '../untouched.ts'

export const REPORT_EVERY_MS = 100
export const GRACE_MS = 1000
const POLL_MS = 25
const CHECK_ALIVE_MS = 2000

export interface Report {
  /** The end of both streams. */
  output: string
  cut?: boolean
  /** Left out while it runs, and if it was cut off. */
  ending?: { exitCode?: number; signal?: string }
  period?: Period
}

/** `record` is the path of the report, and the mark of the run's processes. */
export const filesOf = (record: string) => ({ record, spared: `${record}.spared`, clock: `${record}.clock` })

async function endRun(record: string) {
  const tree = new ProcessTree(filesOf(record))
  await tree.terminate(2 * GRACE_MS, [])
  await tree.kill()
}

interface Run {
  record: string
  command: string
  cwd: string
  env: NodeJS.ProcessEnv
  /** Ends the command. */
  stop: AbortSignal
  /** Leaves it running, and rejects. */
  leave: AbortSignal
  onOutput: (report: Report) => Promise<unknown>
}

/** Starts the command, unless an earlier server has, and resolves with its last report once its processes are gone. */
export async function followRun({ record, command, cwd, env, stop, leave, onOutput }: Run): Promise<Report> {
  const files = filesOf(record)
  const read = () =>
    readFile(record, 'utf8')
      .then((text) => JSON.parse(text) as Report)
      .catch(() => undefined)
  let alive = await keeperRuns(files)
  let child
  if (!alive && !(await read()) && !stop.aborted) {
    await mkdir(dirname(record), { recursive: true, mode: 0o700 })
    const program = fileURLToPath(import.meta.resolve('#plugins/worktrees/setup/main.js'))
    const options = {
      cwd,
      env: { ...env, [MARK]: record },
      detached: true,
      stdio: 'ignore',
      windowsHide: true,
    } as const
    child = spawn(process.execPath, [program, record, command], options)
    for (const event of ['exit', 'error']) child.on(event, () => (alive = false))
    child.unref()
    alive = true
  }

  for (let shown = '', checkedAt = Date.now(); alive && !stop.aborted; await sleep(POLL_MS)) {
    leave.throwIfAborted()
    const report = await read()
    if (report?.ending) return report
    if (report && report.output !== shown) await onOutput(report)
    shown = report?.output ?? ''
    if (child || Date.now() - checkedAt < CHECK_ALIVE_MS) continue
    alive = await keeperRuns(files)
    checkedAt = Date.now()
  }
  child?.kill()
  await endRun(record)
  return (await read()) ?? { output: '' }
}
