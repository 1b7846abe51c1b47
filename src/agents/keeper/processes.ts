// A process is signalled only on proof that it belongs to a keeper: it has that keeper's mark in its environment, or
// descends from one that has. A stored pid proves nothing, since pids are used again.
import { execFile } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { setImmediate as yieldToLoop, setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import type { KeeperFiles } from './files.ts'

/** Holds the path of the keeper's record. `HOLDFAST_*` would be read as a setting by a server that an agent starts. */
export const MARK = 'KEPT_BY_HOLDFAST'

/** A process stuck in the kernel dies when it comes out; there is no use in waiting for it. */
const REAP_TIMEOUT_MS = 5000

interface Listed {
  pid: number
  parent: number
  mark?: string
  /** Its arguments, joined by spaces. Known for marked processes. */
  command?: string
}

function readOrEmpty(path: string) {
  try {
    return readFileSync(path, 'utf8')
  } catch {
    return ''
  }
}

async function listFromProc() {
  const listed: Listed[] = []
  const pids = readdirSync('/proc').map(Number).filter(Boolean)
  for (const [index, pid] of pids.entries()) {
    if (index % 64 === 63) await yieldToLoop()
    const stat = readOrEmpty(`/proc/${pid}/stat`)
    const [state, parent] = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
    if (!stat || state === 'Z') continue
    const mark = readOrEmpty(`/proc/${pid}/environ`)
      .split('\0')
      .find((variable) => variable.startsWith(`${MARK}=`))
      ?.slice(MARK.length + 1)
    const command = mark && readOrEmpty(`/proc/${pid}/cmdline`).replaceAll('\0', ' ')
    listed.push({ pid, parent: Number(parent), mark, command })
  }
  return listed
}

async function listFromPs() {
  const options = { env: { LC_ALL: 'en_US.UTF-8' }, maxBuffer: Infinity }
  const ps = promisify(execFile)('/bin/ps', ['-xww', '-o', 'pid=,ppid=,state=,command=', '-E'], options)
  const marked = new RegExp(` ${MARK}=(.*?[0-9a-f]{16}\\.json)(?: |$)`)
  return (await ps).stdout.split('\n').flatMap((line): Listed[] => {
    const [, pid, parent, state, command = ''] = /^ *(\d+) +(\d+) +(\S+) +(.*)/.exec(line) ?? []
    if (!state || state.startsWith('Z') || Number(pid) === ps.child.pid) return []
    return [{ pid: Number(pid), parent: Number(parent), mark: marked.exec(command)?.[1], command }]
  })
}

/** Windows shows no environments, so nothing is proven there: a keeper ends its own tree. */
async function list() {
  if (process.platform === 'win32') return []
  return process.platform === 'linux' ? listFromProc() : listFromPs()
}

/** The keeper's processes, each unmarked one after its parent. The walk stops at another keeper's mark. */
function processesOf(files: KeeperFiles, all: Listed[]) {
  const ours = all.filter(({ mark }) => mark === files.record)
  for (const { pid } of ours) ours.push(...all.filter(({ parent, mark }) => parent === pid && !mark))
  return ours.filter(({ pid }) => pid !== process.pid)
}

export async function keeperRuns(files: KeeperFiles) {
  return processesOf(files, await list()).some(({ command }) => command?.includes(`main.js ${files.record}`))
}

/** Ends every process of a keeper but the caller, those given, and any server that has asked to be spared. */
export async function reap(files: KeeperFiles, spared: number[] = []) {
  const exempt = new Set([...spared, ...readOrEmpty(files.spared).split('\n').map(Number)])
  const signalled = new Set<number>()
  for (const deadline = performance.now() + REAP_TIMEOUT_MS; performance.now() < deadline; await sleep(5)) {
    const all = (await list()).filter(({ pid }) => !exempt.has(pid))
    // Children first: one with no mark is known only while its parent lives.
    for (const { pid } of processesOf(files, all).reverse()) {
      try {
        process.kill(pid, 'SIGKILL')
        signalled.add(pid)
      } catch {
        // It has ended already, or runs as another user.
      }
    }
    if (!all.some(({ pid }) => signalled.has(pid))) return
  }
}
