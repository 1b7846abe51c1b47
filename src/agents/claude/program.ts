import { Readable } from 'node:stream'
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
import { exited } from '../../../lib/notices.ts'
import { messageOf } from '../../../lib/text.ts'
import type { AgentStart } from '../../../schemas/agent.ts'
import type { AgentHost } from '../adapter.ts'
import { AgentProgram } from '../program.ts'
import { BYPASS, LABEL } from './controls.ts'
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
  /** It starts no MCP server. */
  noMcp?: boolean
  /** Laid over the settings that it loads. */
  settings?: Settings
  hooks?: Options['hooks']
  /** Folders besides `cwd` that it may use without asking. */
  granted?: string[]
  canUseTool: CanUseTool
  onElicitation?: OnElicitation
  room: AgentHost['room']
}

interface PendingPrompt {
  message: SDKUserMessage
  written: () => void
}

const MISSING = { agent: LABEL, option: '--claude-path' } as const

export const defaultModelOf = (settings: Settings) => process.env.ANTHROPIC_MODEL || settings.model

/** One Claude Code process. */
export class Program {
  readonly query: FullQuery
  readonly #launch: Launch
  #program?: AgentProgram
  #deliver!: (prompt: PendingPrompt) => void

  constructor(launch: Launch) {
    this.#launch = launch
    // Inherited from a Claude Code that started the server, these would make this one pass for that.
    const { CLAUDECODE: _, CLAUDE_CODE_ENTRYPOINT: __, ...env } = process.env
    this.query = query({
      prompt: this.#input(this.#nextPrompt()),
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
        strictMcpConfig: launch.noMcp,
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

  /** The level in the user's settings. `null` leaves it to the model. */
  async defaultEffort() {
    const settings = await settingsFor(this.#launch).catch(() => undefined)
    return settings?.loaded.effortLevel ?? null
  }

  get mayBypass() {
    return this.#launch.mode === BYPASS
  }

  async isOld() {
    if (this.gaveUp) await this.#program?.gone
    return !!this.#program?.stderr?.includes("unknown option '--thinking-display'")
  }

  async close() {
    this.#program?.child.kill('SIGTERM')
    this.query.close()
    await this.#program?.gone
  }

  /** Whether it ran and chose to exit, as opposed to being killed or never starting. */
  get gaveUp() {
    const exitCode = this.#program?.child.exitCode ?? -1
    // Node gives a negative code to a program that it could not start.
    return exitCode >= 0 && exitCode < 128
  }

  /** Why it is gone, for the user. */
  explain(error: unknown) {
    const detail = this.#program?.stderr ?? (error instanceof Error ? error.message : undefined)
    return this.#program?.failure?.exit ?? exited('agent_exited', { agent: LABEL, detail })
  }

  #nextPrompt() {
    return new Promise<PendingPrompt>((resolve) => (this.#deliver = resolve))
  }

  async *#input(first: Promise<PendingPrompt>) {
    for (let next = first; ;) {
      const { message, written } = await next
      next = this.#nextPrompt()
      yield message
      written()
    }
  }

  #spawn({ command, args, cwd, env }: SpawnOptions): SpawnedProcess {
    const { path, room } = this.#launch
    const missing = { ...MISSING, program: path, bundled: !path }
    const { child, output } = (this.#program = new AgentProgram(command, args, { cwd, env, room, missing }))
    // The SDK queues all that it can read, so the only place to hold Claude Code back is before it.
    child.stdout = Readable.from(output, { objectMode: false }).on('error', () => {})
    return child
  }
}

/** For an error that came before there was a program. */
export const cannotRun = (error: unknown) => exited('program_missing', { ...MISSING, detail: messageOf(error) })
