import { spawn, type ChildProcess } from 'node:child_process'
import { finished, Readable } from 'node:stream'
import {
  query,
  type CanUseTool,
  type EffortLevel,
  type OnElicitation,
  type Options,
  type PermissionMode,
  type Query,
  type SDKUserMessage,
  type Settings,
  type SpawnedProcess,
  type SpawnOptions,
} from '@anthropic-ai/claude-agent-sdk/core'
import type { AgentStart } from '../../../schemas/agent.ts'
import type { AgentHost } from '../adapter.ts'
import { OutputTooLarge, paced } from '../host.ts'
import { BYPASS } from './modes.ts'
import { settingsFor, sourcesFor } from './settings.ts'

/** With what the SDK implements but does not declare. */
type FullQuery = Query & {
  interrupt(options: { cancelQueued: boolean }): Promise<unknown>
  cancelAsyncMessage(uuid: string): Promise<boolean>
}

interface Launch extends Omit<AgentStart, 'folder'> {
  mode: string
  path?: string
  /** It is too old to be asked for summaries of its thinking. */
  old?: boolean
  /** Laid over the settings that it loads. */
  settings?: Settings
  hooks?: Options['hooks']
  /** Folders besides `cwd` that it may use without asking. */
  granted?: string[]
  canUseTool: CanUseTool
  onElicitation?: OnElicitation
  room: AgentHost['room']
}

interface Delivery {
  message: SDKUserMessage
  written: () => void
}

const STDERR_KEPT = 2000
const LAST_WORDS_MS = 500

export const defaultModelOf = (settings: Settings) => process.env.ANTHROPIC_MODEL || settings.model

/** One Claude Code process. */
export class Program {
  readonly query: FullQuery
  readonly #launch: Launch
  #child?: ChildProcess
  #gone = Promise.resolve()
  #spawnError?: Error
  #tooLarge?: OutputTooLarge
  #stderr = ''
  #deliver!: (delivery: Delivery) => void

  constructor(launch: Launch) {
    this.#launch = launch
    // Inherited from a Claude Code that started the server, these would make this one pass for that.
    const { CLAUDECODE: _, CLAUDE_CODE_ENTRYPOINT: __, ...env } = process.env
    this.query = query({
      prompt: this.#input(this.#nextDelivery()),
      options: {
        cwd: launch.cwd,
        env: {
          ...env,
          CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: '1',
          // So that its file has the whole turn when the turn ends, which is when the server copies it.
          CLAUDE_CODE_EAGER_FLUSH: '1',
        },
        resume: launch.resume,
        forkSession: launch.resume !== undefined && launch.resume === launch.forkOf,
        model: launch.model,
        effort: launch.effort as EffortLevel | undefined,
        permissionMode: launch.mode as PermissionMode,
        // Only when it is needed, since it also lets other modes ask less.
        allowDangerouslySkipPermissions: this.mayBypass,
        settingSources: sourcesFor(launch),
        settings: launch.settings,
        settingsDelivery: 'argv',
        hooks: launch.hooks,
        // Otherwise stopping a turn ends every subagent.
        perTaskStopAffordance: true,
        systemPrompt: { type: 'preset', preset: 'claude_code' },
        extraArgs: launch.old ? {} : { 'thinking-display': 'summarized' },
        includePartialMessages: true,
        forwardSubagentText: true,
        additionalDirectories: launch.granted,
        canUseTool: launch.canUseTool,
        onElicitation: launch.onElicitation,
        pathToClaudeCodeExecutable: launch.path,
        spawnClaudeCodeProcess: (options) => this.#spawn(options),
      },
    }) as FullQuery
  }

  /** One at a time. Resolves once it is written: until then, a control request would overtake it. */
  send(message: SDKUserMessage) {
    return new Promise<void>((written) => this.#deliver({ message, written }))
  }

  /** What it would have started with. Told to switch to its default, Claude Code ignores the user's settings. */
  async defaultModel() {
    return defaultModelOf((await settingsFor(this.#launch)).loaded)
  }

  get mayBypass() {
    return this.#launch.mode === BYPASS
  }

  async isOld() {
    if (this.gaveUp) await this.#gone
    return this.#stderr.includes("unknown option '--thinking-display'")
  }

  async close() {
    this.#child?.kill('SIGTERM')
    this.query.close()
    await this.#gone
  }

  /** Whether it ran and chose to exit, as opposed to being killed or never starting. */
  get gaveUp() {
    return !this.#spawnError && typeof this.#child?.exitCode === 'number' && this.#child.exitCode < 128
  }

  /** Why it is gone, for the user. */
  explain(error: unknown) {
    const { path = 'the one that came with Holdfast' } = this.#launch
    if (this.#spawnError) return cannotRun(`${path}: ${this.#spawnError.message}`)
    if (this.#tooLarge) return { code: this.#tooLarge.code, text: this.#tooLarge.message }
    const cause = this.#stderr.trim() || (error instanceof Error ? error.message : 'It gave no reason.')
    return { code: 'agent_exited', text: `Claude Code exited. Send a message to start it again.\n${cause}` }
  }

  #nextDelivery() {
    return new Promise<Delivery>((resolve) => (this.#deliver = resolve))
  }

  async *#input(first: Promise<Delivery>) {
    for (let next = first; ;) {
      const { message, written } = await next
      next = this.#nextDelivery()
      yield message
      written()
    }
  }

  #spawn({ command, args, cwd, env }: SpawnOptions): SpawnedProcess {
    const child = (this.#child = spawn(command, args, { cwd, env, windowsHide: true }))
    this.#gone = new Promise((resolve) => {
      // Its last words can arrive after its exit, and a process that it left behind can hold the pipe open.
      child.once('exit', () => setTimeout(resolve, LAST_WORDS_MS).unref())
      child.once('exit', () => finished(child.stderr, () => resolve()))
      child.on('error', (error) => {
        this.#spawnError = error
        resolve()
      })
    })
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-STDERR_KEPT)
    })
    // The SDK queues all that it can read, so the only place to hold Claude Code back is before it.
    child.stdout = Readable.from(paced(child.stdout, this.#launch.room), { objectMode: false })
    child.stdout.on('error', (error) => {
      if (error instanceof OutputTooLarge) this.#tooLarge = error
    })
    return child
  }
}

export const cannotRun = (cause: string) => ({
  code: 'program_missing',
  text: `Claude Code could not be run (${cause}). Install it, and give its path to \`holdfast serve --claude-path\`.`,
})
