// Runs git or gh for the user, where nobody can answer a prompt.
import { spawn } from 'node:child_process'
import { basename } from 'node:path'
import { inheritedByGit } from '../git.ts'
import { GitRefusal } from './errors.ts'

const MAX_BYTES = 64 * 1024 * 1024
/** Long enough for a hook that runs tests. */
export const LONG_MS = 10 * 60_000
const KILL_AFTER_MS = 2000
/** How long to read on after the exit, if something that a hook left running holds the pipes. */
const DRAIN_MS = 1000

const IDENTITY = /^GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)$/

const NO_PROMPTS = {
  GIT_TERMINAL_PROMPT: '0',
  GIT_ASKPASS: '',
  GIT_EDITOR: ':',
  GCM_INTERACTIVE: 'never',
  SSH_ASKPASS_REQUIRE: 'never',
  GH_PROMPT_DISABLED: '1',
  GH_NO_UPDATE_NOTIFIER: '1',
  GH_FORCE_TTY: undefined,
  CLICOLOR_FORCE: undefined,
  GPG_TTY: undefined,
  DISPLAY: undefined,
  WAYLAND_DISPLAY: undefined,
}

/** Hooks inherit this, so it leaves the locale and the meaning of pathspecs as they expect them. */
export function environment(env: NodeJS.ProcessEnv, trusted: boolean): NodeJS.ProcessEnv {
  const settings = [
    ['protocol.ext.allow', 'never'],
    ['core.fsmonitor', ''],
    ['core.logAllRefUpdates', 'true'],
    ['submodule.recurse', 'false'],
    ['gc.auto', '0'],
    ['maintenance.auto', 'false'],
    ...(trusted ? [] : [['core.hooksPath', '/dev/null']]),
  ]
  return {
    ...inheritedByGit(env),
    ...Object.fromEntries(Object.entries(env).filter(([name]) => IDENTITY.test(name))),
    ...NO_PROMPTS,
    ...(!trusted && { GIT_ALLOW_PROTOCOL: 'file:git:http:https:ssh' }),
    LANGUAGE: 'en',
    GIT_OPTIONAL_LOCKS: '0',
    GIT_CONFIG_COUNT: String(settings.length),
    ...Object.fromEntries(
      settings.flatMap(([key, value], index) => [
        [`GIT_CONFIG_KEY_${index}`, key],
        [`GIT_CONFIG_VALUE_${index}`, value],
      ]),
    ),
  }
}

export interface RunOptions {
  cwd: string
  env: NodeJS.ProcessEnv
  input?: string
  timeoutMs?: number
  signal?: AbortSignal
  onSpawn?: (pid: number) => void
}

export interface Exit {
  /** Null if a signal ended it. */
  code: number | null
  stdout: Buffer
  /** Both streams, for a person to read. */
  output: string
}

/** A `TimeoutError` is a timeout. Any other reason means that the user pressed Stop. */
export const interrupted = (name: string, reason: unknown, output?: string) =>
  reason instanceof Error && reason.name === 'TimeoutError'
    ? new GitRefusal('git_timeout', `${name} took too long.`, { output })
    : new GitRefusal('git_stopped', `${name} was stopped.`, { output })

/**
 * The program gets a session of its own. It then has no terminal for SSH to ask on, can be ended with all its children,
 * and finishes its write if the server is killed.
 */
export function run(program: string, args: string[], options: RunOptions): Promise<Exit> {
  const { cwd, env, input, timeoutMs = LONG_MS, signal, onSpawn } = options
  const name = basename(program)
  return new Promise((resolve, reject) => {
    if (signal?.aborted) return reject(interrupted(name, signal.reason))
    const grouped = process.platform !== 'win32'
    const child = spawn(program, args, { cwd, env, detached: grouped, windowsHide: true })
    child.on('error', (error) =>
      reject(new GitRefusal('git_failed', `${name} did not start.`, { output: error.message })),
    )
    const { pid } = child
    if (!pid) return

    const kill = (how: NodeJS.Signals) => {
      try {
        process.kill(grouped ? -pid : pid, how)
      } catch {
        // It has ended already.
      }
    }
    let stopped: { reason: unknown } | undefined
    const stop = (reason: unknown) => {
      stopped = { reason }
      // Git removes its locks on SIGTERM.
      kill('SIGTERM')
      timers.push(setTimeout(kill, KILL_AFTER_MS, 'SIGKILL'))
    }
    const timers = [setTimeout(stop, timeoutMs, new DOMException('', 'TimeoutError'))]
    const abort = () => stop(signal?.reason)
    signal?.addEventListener('abort', abort)

    const [stdout, stderr] = [child.stdout, child.stderr].map((stream) => {
      const chunks: Buffer[] = []
      let size = 0
      stream.on('data', (chunk: Buffer) => {
        chunks.push(chunk)
        for (size += chunk.length; size > MAX_BYTES;) size -= chunks.shift()?.length ?? 0
      })
      return chunks
    }) as [Buffer[], Buffer[]]
    child.stdin.on('error', () => {}).end(input)
    child.on('exit', () => {
      if (stopped) kill('SIGKILL')
      // The immediate lets a stalled server read what is waiting first.
      timers.push(setTimeout(() => setImmediate(() => (child.stdout.destroy(), child.stderr.destroy())), DRAIN_MS))
    })
    child.on('close', (code) => {
      timers.forEach(clearTimeout)
      signal?.removeEventListener('abort', abort)
      const output = Buffer.concat([...stdout, ...stderr]).toString()
      if (stopped && code !== 0) reject(interrupted(name, stopped.reason, output))
      else resolve({ code, stdout: Buffer.concat(stdout), output })
    })
    onSpawn?.(pid)
  })
}
