// A process is signalled only on proof that it belongs to a keeper: it has that keeper's mark in its environment, or
// descends from one that has. A stored pid proves nothing, since pids are used again. A worktree's set-up is
// marked in the same way.
import { execFile } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { basename } from 'node:path'
import { setImmediate as yieldToLoop, setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'

/** Holds the path of the keeper's record. `HOLDFAST_*` would be read as a setting by a server that an agent starts. */
export const MARK = 'KEPT_BY_HOLDFAST'

/** A process stuck in the kernel dies when it comes out; there is no use in waiting for it. */
const REAP_TIMEOUT_MS = 5000

interface MarkFiles {
  /** The mark: a path that ends in 16 hex digits and `.json`. */
  record: string
  /** Lists the pids of the servers that have asked to be spared. */
  spared: string
}

export interface ProcessInfo {
  pid: number
  parent: number
  /** With the pid, it tells a process from a later one. */
  started: string
  name: string
  /** Its arguments, joined by spaces. */
  command: string
  mark?: string
  /** The pid of the terminal multiplexer that it was started in. */
  multiplexer?: number
}

// Daemons that start on first use and then serve the user as a whole. An agent may have been that first use, but ending
// one with the agent would take the user's terminals, keys or connections with it.
const DAEMON_NAMES = new Set([
  'tmux: server',
  'mosh-server',
  'ssh-agent',
  'gpg-agent',
  'dirmngr',
  'keyboxd',
  'dbus-daemon',
])

const DAEMON_COMMANDS = [
  /^SCREEN /,
  /^\S*zellij --server /,
  /^\S*emacs\S* (.* )?--(bg-)?daemon/,
  /^\S*git(-| )credential-cache--daemon /,
  // An ssh control master, and the jump host's connection that carries one.
  /^ssh: .*\[mux\]/,
  /^(\S*\/)?ssh (.* )?(-[46AaCfgNnqTtvXxY]*[MW]|-o ?ControlMaster[= ]yes)/,
]

/** Only Linux names a tmux server. Elsewhere it is the tmux that has left its parent. */
const isSharedDaemon = ({ name, command, parent }: ProcessInfo) =>
  DAEMON_NAMES.has(name) ||
  (name === 'tmux' && parent === 1) ||
  DAEMON_COMMANDS.some((pattern) => pattern.test(command))

/** The pid of the tmux or screen that an environment names. It holds for a job that has outlived its pane, too. */
function multiplexerOf(variables: string[]) {
  for (const variable of variables) {
    const [, tmux, screen] = /^(?:TMUX=.*,(\d+),\d+$|STY=(\d+)\.)/.exec(variable) ?? []
    if (tmux ?? screen) return Number(tmux ?? screen)
  }
}

function readOrEmpty(path: string) {
  try {
    return readFileSync(path, 'utf8')
  } catch {
    return ''
  }
}

async function listFromProc() {
  const listed: ProcessInfo[] = []
  const pids = readdirSync('/proc').map(Number).filter(Boolean)
  for (const [index, pid] of pids.entries()) {
    if (index % 64 === 63) await yieldToLoop()
    const stat = readOrEmpty(`/proc/${pid}/stat`)
    const [state, parent, ...fields] = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
    if (!stat || state === 'Z') continue
    const variables = readOrEmpty(`/proc/${pid}/environ`).split('\0')
    const mark = variables.find((variable) => variable.startsWith(`${MARK}=`))?.slice(MARK.length + 1)
    listed.push({
      pid,
      parent: Number(parent),
      started: fields[17]!,
      name: stat.slice(stat.indexOf('(') + 1, stat.lastIndexOf(')')),
      command: mark ? readOrEmpty(`/proc/${pid}/cmdline`).replaceAll('\0', ' ') : '',
      mark,
      multiplexer: mark ? multiplexerOf(variables) : undefined,
    })
  }
  return listed
}

async function listFromPs() {
  const options = { env: { LC_ALL: 'en_US.UTF-8' }, maxBuffer: Infinity }
  const ps = promisify(execFile)('/bin/ps', ['-xww', '-o', 'pid=,ppid=,state=,lstart=,command=', '-E'], options)
  ps.child.stdin?.destroy()
  const marked = new RegExp(` ${MARK}=(.*?[0-9a-f]{16}\\.json)(?: |$)`)
  return (await ps).stdout.split('\n').flatMap((line): ProcessInfo[] => {
    const [, pid, parent, state, started = '', command = ''] =
      /^ *(\d+) +(\d+) +(\S+) +(.*? \d{4}) +(.*)/.exec(line) ?? []
    if (!state || state.startsWith('Z') || Number(pid) === ps.child.pid) return []
    const words = command.split(' ')
    const found = { name: basename(words[0]!), mark: marked.exec(command)?.[1], multiplexer: multiplexerOf(words) }
    return [{ pid: Number(pid), parent: Number(parent), started, command, ...found }]
  })
}

/** Windows shows no environments, so nothing is proven there: a keeper ends its own tree. */
export async function list() {
  if (process.platform === 'win32') return []
  return process.platform === 'linux' ? listFromProc() : listFromPs()
}

const identity = ({ pid, started }: ProcessInfo) => `${pid} ${started}`

/** These processes and all that `belongs` to one of them, each after the one that it belongs to. */
export function withFollowers(
  roots: ProcessInfo[],
  all: ProcessInfo[],
  belongs: (each: ProcessInfo, to: number) => boolean,
) {
  const found = new Set(roots)
  for (const { pid } of found) for (const each of all) if (belongs(each, pid)) found.add(each)
  return found
}

export async function keeperRuns(files: MarkFiles) {
  return (await list()).some(({ mark, command }) => mark === files.record && command.includes(`main.js ${mark}`))
}

/** Returns whether the signal was sent. The process may have ended already, or run as another user. */
export function signal(pid: number, name: NodeJS.Signals) {
  try {
    return process.kill(pid, name)
  } catch {
    return false
  }
}

/**
 * The processes of one keeper, without the caller, shared daemons, servers that have asked to be spared, and what runs
 * under those. It remembers what it has found, because one with no mark cannot be traced once its parent has gone.
 */
export class ProcessTree {
  readonly #files: MarkFiles
  readonly #exempt: (pid: number) => boolean
  readonly #known = new Set<string>()
  #shared: ProcessInfo[] = []

  constructor(files: MarkFiles, exempt: (pid: number) => boolean = () => false) {
    this.#files = files
    this.#exempt = exempt
  }

  /** Their pids, with a parent before its children. */
  async list(all?: ProcessInfo[]) {
    all ??= await list()
    const servers = readOrEmpty(this.#files.spared).split('\n').map(Number)
    const proven = all.filter((each) => each.mark === this.#files.record || this.#known.has(identity(each)))
    // The walk stops at another keeper's mark.
    const ours = [...withFollowers(proven, all, ({ parent, mark }, pid) => parent === pid && !mark)]
    this.#shared = ours.filter((each) => servers.includes(each.pid) || isSharedDaemon(each))
    const spared = withFollowers(
      this.#shared,
      ours,
      ({ parent, multiplexer }, pid) => parent === pid || multiplexer === pid,
    )
    const found = ours.filter((each) => !spared.has(each) && each.pid !== process.pid && !this.#exempt(each.pid))
    for (const each of found) this.#known.add(identity(each))
    return found.map(({ pid }) => pid)
  }

  /** Sends SIGTERM, and waits up to `graceMs` for them to go. Those in `atOnce` get no such chance to go on working. */
  async terminate(graceMs: number, atOnce: number[]) {
    const deadline = performance.now() + graceMs
    const pids = await this.list()
    for (const pid of pids) signal(pid, atOnce.includes(pid) ? 'SIGKILL' : 'SIGTERM')
    // One that is paused acts on no other signal.
    for (let left = pids; left.length > 0 && performance.now() < deadline; left = await this.list()) {
      left = left.filter((pid) => signal(pid, 'SIGCONT'))
      if (left.length > 0) await sleep(20)
      else return
    }
  }

  async kill() {
    for (const deadline = performance.now() + REAP_TIMEOUT_MS; performance.now() < deadline; await sleep(5)) {
      if ((await this.list()).filter((pid) => signal(pid, 'SIGKILL')).length === 0) break
    }
    // A watchdog stops a whole process group, which can hold one of these.
    for (const { pid } of this.#shared) signal(pid, 'SIGCONT')
  }
}

/** Ends the processes of a keeper that is dead or frozen. There is no grace: nothing would record what they do in it. */
export const reap = (files: MarkFiles) => new ProcessTree(files).kill()
