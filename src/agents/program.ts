import { spawnSync, type ChildProcessWithoutNullStreams } from 'node:child_process'
import { finished } from 'node:stream'
import { stripVTControlCharacters } from 'node:util'
import spawn from 'cross-spawn'
import { waitAtMost } from '../../lib/node/wait.ts'
import { exited } from '../../lib/notices.ts'
import { MAX_AGENT_LINE_BYTES } from '../../schemas/limits.ts'
import type { NoticeValues } from '../../schemas/notices.ts'
import type { AgentHost } from './adapter.ts'
import { AgentFailure, outputTooLarge } from './failure.ts'

const STDERR_KEPT = 2000
const STDERR_WAIT_MS = 500
/** How long a group gets to exit after the end of its input, and again after SIGTERM. */
const EXIT_MS = 1000

interface ProgramOptions {
  cwd?: string
  env: NodeJS.ProcessEnv
  room: AgentHost['room']
  /** What to tell the user if it cannot be run. */
  missing: NoticeValues<'program_missing'>
  /** Runs it in a process group of its own, which ends with it. For an agent that may be a wrapper script's child. */
  group?: boolean
}

/** Supervises an agent's process: starts it, paces its output, ends it, and remembers why it failed. */
export class AgentProgram {
  readonly child: ChildProcessWithoutNullStreams
  /** Its stdout, read only while the host has room. It throws before a line grows too long to parse. */
  readonly output: AsyncGenerator<Buffer>
  /** Resolves when it has exited and its stderr has been read. */
  readonly gone: Promise<void>
  /** Set if it could not be run, or if its output was too large. */
  failure?: AgentFailure
  /** Resolves when all of its pipes have closed too. */
  readonly #closed: Promise<unknown>
  #stderr = ''
  /** Cleared once the group is killed, because its id can then be another's. */
  #groupId?: number

  constructor(command: string, args: string[], { cwd, env, room, missing, group }: ProgramOptions) {
    const detached = group && process.platform !== 'win32'
    const child = spawn(command, args, { cwd, env, detached, windowsHide: true }) as ChildProcessWithoutNullStreams
    this.child = child
    this.output = this.#paced(child.stdout, room)
    this.#closed = new Promise((resolve) => child.once('close', resolve))
    this.gone = new Promise((resolve) => {
      // Its stderr can arrive after its exit, and a process that it left behind can hold the pipe open.
      child.once('exit', () => setTimeout(resolve, STDERR_WAIT_MS).unref())
      child.once('exit', () => finished(child.stderr, () => resolve()))
      child.on('error', ({ message }) => {
        this.failure = new AgentFailure(exited('program_missing', { ...missing, detail: message }))
        resolve()
      })
    })
    // A failed write is left unreported, so that its stderr is still read.
    child.stdin.on('error', () => {})
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-STDERR_KEPT)
    })
    if (!group) return
    this.#groupId = child.pid
    // What it leaves behind could hold its output open.
    child.once('exit', this.#killGroup)
    process.once('exit', this.#killGroup)
  }

  /** The end of what it wrote to stderr, as plain text. */
  get stderr() {
    return stripVTControlCharacters(this.#stderr).trim() || undefined
  }

  /** Ends its input, then sends its group SIGTERM, then SIGKILL. Some agents ignore the first two. */
  async endGroup() {
    const waited = () => waitAtMost(EXIT_MS, this.#closed)
    this.child.stdin.end()
    await waited()
    this.#signalGroup('SIGTERM')
    await waited()
    this.#killGroup()
    for (const stream of [this.child.stdout, this.child.stderr]) stream.destroy()
    await waited()
  }

  async *#paced(stdout: AsyncIterable<Buffer>, room: AgentHost['room']) {
    let lineBytes = 0
    for await (const chunk of stdout) {
      const end = chunk.indexOf('\n')
      if (lineBytes + (end < 0 ? chunk.length : end) > MAX_AGENT_LINE_BYTES) throw (this.failure = outputTooLarge())
      lineBytes = end < 0 ? lineBytes + chunk.length : chunk.length - chunk.lastIndexOf('\n') - 1
      await room()
      yield chunk
    }
  }

  readonly #killGroup = () => {
    this.#signalGroup('SIGKILL')
    this.#groupId = undefined
    process.off('exit', this.#killGroup)
  }

  #signalGroup(signal: NodeJS.Signals) {
    const pid = this.#groupId
    if (!pid) return
    try {
      if (process.platform !== 'win32') process.kill(-pid, signal)
      else if (this.child.exitCode === null)
        spawnSync('taskkill', ['/T', '/F', '/PID', `${pid}`], { windowsHide: true })
    } catch {
      // The whole group has ended.
    }
  }
}
