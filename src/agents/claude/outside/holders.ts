// Each running Claude Code leaves a record in `sessions/`. A record can outlast its process, and pids are used again.
import { execFile } from 'node:child_process'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import type { AttachedProcess } from '../../../../schemas/external-sessions.ts'
import { readUserFile } from '../../../../lib/node/own-files.ts'
import { Refusal } from '../../../../lib/refusal.ts'
import { namesIn } from '../../../../lib/node/paths.ts'

const EXIT_WAIT_MS = 5000

interface ProcessRecord {
  pid: number
  sessionId: string
  startedAt?: number
  /** On Linux, the kernel's own start time for the process. */
  procStart?: string
  entrypoint?: string
  status?: string
  /** Why its status is `waiting`. */
  waitingFor?: string
}

type Verdict = 'same' | 'gone' | 'unproven'

function exists(pid: number) {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM'
  }
}

async function verify({ pid, procStart, startedAt }: ProcessRecord): Promise<Verdict> {
  if (!exists(pid)) return 'gone'
  if (process.platform === 'linux' && procStart) {
    const stat = await readFile(`/proc/${pid}/stat`, 'utf8').catch(() => '')
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
    return fields[0] !== 'Z' && fields[19] === procStart ? 'same' : 'gone'
  }
  const ps = promisify(execFile)('/bin/ps', ['-o', 'state=,lstart=', '-p', `${pid}`], {
    env: { LC_ALL: 'C', TZ: 'UTC' },
  })
  const [, state = '', began] = /(\S+) +(.*\S)/.exec((await ps.catch(() => undefined))?.stdout ?? '') ?? []
  if (!began || !startedAt) return exists(pid) ? 'unproven' : 'gone'
  // A process that got the pid later would have begun after the record was made.
  return !state.startsWith('Z') && Date.parse(`${began} UTC`) <= startedAt ? 'same' : 'gone'
}

/** Asks first, so that Claude Code saves its state, ends its tools and restores the terminal. */
async function end(record: ProcessRecord) {
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    const verdict = await verify(record)
    if (verdict === 'gone') return
    if (verdict === 'unproven') break
    try {
      process.kill(record.pid, signal)
    } catch {
      // It has just ended, or runs as another user.
    }
    for (const deadline = performance.now() + EXIT_WAIT_MS; performance.now() < deadline; await sleep(25))
      if ((await verify(record)) === 'gone') return
  }
  const message = `Holdfast cannot safely end process ${record.pid}. Close the session in its terminal, or fork it.`
  throw new Refusal(409, 'take_over_failed', message)
}

async function readRecord(path: string) {
  const { pid, sessionId, ...rest } = JSON.parse(await readUserFile(path)) as ProcessRecord
  // To `kill`, 0 and below mean whole groups of processes.
  return Number.isInteger(pid) && pid > 0 && typeof sessionId === 'string' ? { pid, sessionId, ...rest } : undefined
}

/** Makes a function that lists the running Claude Code processes that have a record in this folder. */
export function holdersIn(folder: string) {
  let known = new Map<string, ProcessRecord>()

  async function running(name: string): Promise<[string, ProcessRecord][]> {
    const before = known.get(name)
    // Claude Code rewrites its record in place, so it can be caught empty.
    const record = await readRecord(join(folder, name)).catch(() => before)
    if (!record) return []
    // Running `ps` for every look would keep an idle server busy.
    const proven = process.platform !== 'linux' && before?.startedAt === record.startedAt
    return (proven ? exists(record.pid) : (await verify(record)) !== 'gone') ? [[name, record]] : []
  }

  return async (): Promise<AttachedProcess[]> => {
    const names = (await namesIn(folder)).filter((name) => /^\d+\.json$/.test(name))
    known = new Map((await Promise.all(names.map(running))).flat())
    return [...known.values()].map((record) => ({
      agentSessionId: record.sessionId,
      embedded: (record.entrypoint ?? 'sdk-ts') === 'sdk-ts',
      // A dialog, such as that of /config, is one that its user opened.
      waiting: record.status === 'waiting' && record.waitingFor !== 'dialog open',
      end: () => end(record),
    }))
  }
}
