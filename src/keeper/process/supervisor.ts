import { spawn, spawnSync, type ChildProcess, type StdioOptions } from 'node:child_process'
import { subscribe } from 'node:diagnostics_channel'
import { fileURLToPath } from 'node:url'
import type { KeeperFiles } from '../files.ts'
import { ProcessTree, signal } from '../../../lib/node/processes.ts'

const REAPER = fileURLToPath(import.meta.resolve('#src/keeper/reaper.js'))

/** The keeper's hold on its agent's processes. */
export interface Supervisor {
  /** The agent is a program, and that is paused. What is left of its output is no more than a pipe holds. */
  readonly holdsProgram: boolean
  pause(paused: boolean): void
  /** Ends the agent's programs at once. What they started gets SIGTERM, and SIGKILL after `graceMs`. */
  endAgent(graceMs: number): Promise<void>
  /** Ends the keeper, once the agent is gone. */
  exit(): never
}

export const startSupervisor = (files: KeeperFiles): Supervisor =>
  process.platform === 'win32' ? windowsSupervisor : new PosixSupervisor(files)

/** Also sees to it that the agent does not outlive the keeper, even if that is killed while no server runs. */
class PosixSupervisor implements Supervisor {
  readonly #files: KeeperFiles
  readonly #watchdogs = new Set<ChildProcess>()
  /** The running programs that the adapter talks to. */
  readonly #programs = new Set<number>()
  /** In the order in which they were stopped. */
  readonly #stopped = new Set<number>()
  #paused = false
  #ending = false

  constructor(files: KeeperFiles) {
    this.#files = files
    this.#watchdog('exec "$@"', [process.execPath, REAPER, files.record])
    // Node announces every child, so this holds for any adapter, and for a program that its SDK starts.
    subscribe('child_process', (message) => {
      const child = (message as { process: ChildProcess }).process
      child.once('spawn', () => this.#guard(child))
    })
  }

  get holdsProgram() {
    return this.#paused && this.#programs.size > 0
  }

  pause(paused: boolean) {
    if (paused === this.#paused || this.#ending) return
    this.#paused = paused
    if (paused) return void this.#stopAll()
    // Children first, so that no shell sees a job of its own stopped.
    for (const pid of [...this.#stopped].reverse()) signal(pid, 'SIGCONT')
    this.#stopped.clear()
  }

  async endAgent(graceMs: number) {
    // No more are stopped, and none goes on before it has its signal.
    this.#ending = true
    this.#paused = false
    const tree = this.#tree()
    await tree.terminate(graceMs, [...this.#programs])
    await tree.kill()
  }

  exit(): never {
    for (const watchdog of this.#watchdogs) watchdog.kill('SIGKILL')
    process.exit()
  }

  #tree() {
    return new ProcessTree(this.#files, (pid) => [...this.#watchdogs].some((watchdog) => watchdog.pid === pid))
  }

  /** The programs at once, then the rest, until none is left that could have started another. */
  async #stopAll() {
    const tree = this.#tree()
    const stop = (pids: number[]) =>
      pids.filter((pid) => this.#paused && !this.#stopped.has(pid) && signal(pid, 'SIGSTOP') && this.#stopped.add(pid))
    stop([...this.#programs])
    while (stop(await tree.list()).length > 0);
  }

  /**
   * Stops a program the moment that the keeper dies, for the reaper to end. Its watchdog holds its input open until
   * then: Claude Code takes the end of its input as a denial of an open approval, and carries on with the turn.
   */
  #guard(child: ChildProcess) {
    const { pid, stdin } = child
    if (!pid || !stdin?.writable || this.#watchdogs.has(child) || child === inhibitor) return
    const watchdog = this.#watchdog('kill -s STOP -- "-$1" || kill -s STOP "$1"', [String(pid)], [stdin])
    this.#programs.add(pid)
    child.once('exit', () => {
      this.#programs.delete(pid)
      watchdog.kill('SIGKILL')
    })
    if (this.#paused) void this.#stopAll()
  }

  /** Runs a script when the keeper has gone: `read` returns when the pipe closes, which the kernel does however it ends. */
  #watchdog(script: string, args: string[], held: Exclude<StdioOptions, string> = []) {
    const shell = spawn('/bin/sh', ['-c', `read -r _; ${script}`, 'holdfast-watchdog', ...args], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore', ...held],
    })
    this.#watchdogs.add(shell)
    return shell.once('exit', () => this.#watchdogs.delete(shell))
  }
}

/** Untested. If the keeper is killed, Windows itself ends its direct children: Node puts them in a job object. */
const windowsSupervisor: Supervisor = {
  holdsProgram: false,
  pause() {},
  endAgent: async () => {},
  exit() {
    spawnSync('taskkill', ['/T', '/F', '/PID', String(process.pid)], { windowsHide: true })
    process.exit()
  },
}

// Each holds off idle sleep while `cat` runs, and `cat` ends with its input: at the latest, when this process does.
const INHIBITORS: Partial<Record<NodeJS.Platform, [string, string[]]>> = {
  linux: ['systemd-inhibit', ['--what=idle', '--who=Holdfast', '--why=An agent is working', 'cat']],
  darwin: ['caffeinate', ['-i', 'cat']],
}

let inhibitor: ChildProcess | undefined

/** Keeps the machine from idle sleep, or lets it sleep again. Where the system has no way, it does nothing. */
export function stayAwake(wanted: boolean) {
  const command = INHIBITORS[process.platform]
  if (!wanted) {
    inhibitor?.stdin?.destroy()
    inhibitor = undefined
  } else if (command) {
    inhibitor ??= spawn(...command, { stdio: ['pipe', 'ignore', 'ignore'] }).on('error', () => {})
  }
}
