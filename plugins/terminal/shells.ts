// Each session's shell has a tmux server to itself, whose socket is named after the session. tmux runs in the sockets'
// folder and is given only that name, so the limit on a socket's path never applies. No text of a user's is ever an
// argument: tmux would expand `#(…)` in it.
import { execFile, type ExecFileException } from 'node:child_process'
import { existsSync, mkdirSync } from 'node:fs'
import { readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { TERMINAL_LIMITS } from '../../schemas/limits.ts'
import type { Session } from '../../schemas/session.ts'
import type { TerminalQuery } from '../../schemas/terminal.ts'
import { KeyedQueue } from '../../lib/queues.ts'
import { Refusal } from '../../lib/refusal.ts'

export const TIMEOUT_MS = 10_000

/** The bytes go to and come from an xterm, so that is what programs are told. */
const OPTIONS = { 'default-terminal': 'xterm-256color', 'history-limit': TERMINAL_LIMITS.scrollback, status: 'off' }

/** Without these variables, a `tmux` that is typed in the shell is the user's own. */
const LOGIN = 'cd "$FOLDER_OF_SESSION" && unset FOLDER_OF_SESSION OLDPWD TMUX TMUX_PANE && exec "$SHELL" -l'

/** A service often has no locale, and a shell without one garbles all but ASCII. */
const LANG = process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8'

export interface Launch {
  args: string[]
  cwd: string
  env: NodeJS.ProcessEnv
}

const addressing = (id: string) => ['-u', '-f', '/dev/null', '-S', id]

/** Resolves with tmux's name and version, or throws a Refusal if it is missing or too old. */
export async function checkTmux(env: NodeJS.ProcessEnv) {
  const asking = promisify(execFile)('tmux', ['-V'], { env, timeout: TIMEOUT_MS })
  const { stdout } = await asking.catch((error: ExecFileException) => {
    if (error.code !== 'ENOENT') throw error
    throw new Refusal(409, 'tmux_missing', "tmux is not installed on the server's machine. Install 3.2 or newer.")
  })
  if (/^tmux ([12]\.|3\.[01](?!\d))/.test(stdout)) {
    throw new Refusal(409, 'tmux_missing', `The server's machine has ${stdout.trim()}. Install 3.2 or newer.`)
  }
  return stdout.trim()
}

/** The shells of one data folder. They outlive the server. */
export class Shells {
  readonly #folder: string
  readonly #env: NodeJS.ProcessEnv
  readonly #queues = new KeyedQueue<string>()

  constructor(data: string, env: NodeJS.ProcessEnv) {
    this.#folder = join(data, 'terminals')
    this.#env = env
  }

  /** Throws a Refusal that says why the session can have no shell. */
  async check({ id, cwd }: Session) {
    await checkTmux(this.#env)
    if (!existsSync(cwd) && !(await this.runs(id))) {
      throw new Refusal(409, 'folder_not_found', `The folder ${cwd} is gone.`)
    }
  }

  /** How to run a tmux that attaches to the session's shell, and first starts it if there is none. */
  launch({ id, cwd }: Session, { cols = 80, rows = 24 }: TerminalQuery): Launch {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 })
    const options = Object.entries(OPTIONS).flatMap(([name, value]) => ['set', '-g', name, `${value}`, ';'])
    const attach = ['new-session', '-A', '-s', 'shell', '-x', `${cols}`, '-y', `${rows}`, '/bin/sh', '-c', LOGIN]
    return {
      args: [...addressing(id), ...options, ...attach],
      cwd: this.#folder,
      env: { LANG, ...this.#env, TMUX: undefined, COLORTERM: 'truecolor', FOLDER_OF_SESSION: cwd },
    }
  }

  /**
   * Clients of one shell must come and go one at a time: tmux 3.3 crashes, and takes the shell with it, if it has news
   * of one for another that is still connecting.
   */
  serially<Result>(id: string, step: () => Promise<Result>): Promise<Result> {
    return this.#queues.run(id, step)
  }

  /** The sessions that have, or have had, a shell. */
  async list() {
    return existsSync(this.#folder) ? readdir(this.#folder) : []
  }

  runs(id: string) {
    return this.#tell(id, 'has-session')
  }

  /** Hangs up, as closing a terminal's window does. */
  async end(id: string) {
    await this.serially(id, () => this.#tell(id, 'kill-server'))
    await rm(join(this.#folder, id), { force: true })
  }

  async endAll() {
    for (const id of await this.list()) await this.end(id)
  }

  /** Resolves with whether there was a shell to tell. */
  async #tell(id: string, command: string) {
    if (!existsSync(join(this.#folder, id))) return false
    const options = { cwd: this.#folder, env: this.#env, timeout: TIMEOUT_MS }
    return promisify(execFile)('tmux', [...addressing(id), command], options).then(
      () => true,
      (error: ExecFileException) => {
        if (error.code === 1) return false
        throw new Error(`tmux could not reach the shell of session ${id}: ${error.message}`)
      },
    )
  }
}
