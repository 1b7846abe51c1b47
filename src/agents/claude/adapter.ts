import { existsSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import type {
  EffortLevel,
  HookCallback,
  PermissionMode,
  SDKMessage,
  Settings,
} from '@anthropic-ai/claude-agent-sdk/core'
import pLimit from 'p-limit'
import { notice } from '../../../lib/notices.ts'
import { messageOf } from '../../../lib/text.ts'
import type { AgentCommand, AgentEvent } from '../../../schemas/agent.ts'
import type { NoticeValues } from '../../../schemas/notices.ts'
import type { Adapter } from '../adapter.ts'
import { copyAttachments, grantedFolders } from '../attachments.ts'
import { Approvals } from './approvals.ts'
import { BYPASS, commandsOf, CONTROLS, LABEL, modelsOf, modesFor } from './controls.ts'
import type { ClaudeOptions } from './definition.ts'
import { McpServers } from './mcp.ts'
import { expandLivePreviews } from './outside/long-output.ts'
import { cannotRun, defaultModelOf, Program } from './program.ts'
import { userMessage } from './prompt.ts'
import { Reader } from './reader.ts'
import { guardHooks } from './restrictions.ts'
import { SavedState } from './saved-state.ts'
import { scheduleFileIn } from './schedules.ts'
import { modeSettings, settingsFor, type FolderSettings } from './settings.ts'

type Configure = Extract<AgentCommand, { type: 'configure' }>
type Refused = NoticeValues<'not_configured'>

// A request fails when the process has gone, which `exited` reports, or when it is too old to know the request.
const ignore = () => {}

const adapter: Adapter<ClaudeOptions | undefined> = (start, host, { path } = {}) => {
  let program: Program | undefined
  let mcp: McpServers | undefined
  let closing = false
  let exited = false
  /** It was started early, and has had no command. */
  let unused = !!start.early
  let model = start.model ?? 'default'
  let effort = start.effort ?? 'auto'
  /** The untrusted folder's settings that Claude Code has been given. */
  let restricted: Settings | undefined
  /** Resolves once Claude Code has applied them. */
  let applied: Promise<unknown> = Promise.resolve()

  function emit(event: AgentEvent) {
    if (exited) return
    exited = event.type === 'exited'
    if (event.type === 'configured') [model, effort] = [event.model ?? model, event.effort ?? effort]
    host.emit(event)
  }

  const serially = pLimit(1)
  const saved = new SavedState(start.folder)
  const reader = new Reader(emit, saved, start.cwd)
  const approvals = new Approvals(emit, reader.translator, start)

  /** A prompt that Claude Code gives itself, as for a schedule that it has restored, ends an unused one. */
  const guardUnused =
    (hook: HookCallback): HookCallback =>
    async (...call) => {
      if (!unused) return hook(...call)
      await program?.close()
      return {}
    }

  /** Resolves when Claude Code is ready for a prompt. */
  async function launch(settings: FolderSettings, resume?: string, old?: boolean): Promise<Program> {
    if (closing) throw new Error('It was closed.')
    const { mode } = reader
    restricted = settings.restrictions?.settings
    program = new Program({
      ...start,
      mode,
      // Given no model, a resumed Claude Code goes on with the one that it used last.
      model: model === 'default' ? resume && (defaultModelOf(settings.loaded) ?? 'default') : model,
      resume,
      path,
      old,
      settings: { ...restricted, ultracode: saved.state.ultracode },
      hooks: {
        ...reader.background.hooks,
        UserPromptSubmit: [{ hooks: [guardUnused(reader.background.onPrompt)] }],
        PreToolUse: settings.restrictions ? guardHooks(settings.restrictions.guards, currentGuards) : [],
      },
      granted: grantedFolders(start.folder),
      canUseTool: approvals.ask,
      onElicitation: approvals.elicit,
      room: () => host.room(),
    })
    try {
      const { models, commands } = await program.query.initializationResult()
      reader.controls = {
        ...CONTROLS,
        modes: modesFor(modeSettings(settings), models),
        models: modelsOf(models),
        commands: commandsOf(commands),
      }
    } catch (error) {
      if (!old && (await program.isOld())) return launch(settings, resume, true)
      if (!resume || closing || !program.gaveUp) throw error
      // Only if it starts without the conversation was the conversation at fault.
      const fresh = await launch(settings, undefined, old)
      emit(notice('resume_failed', { agent: LABEL, agentSessionId: resume, detail: messageOf(error) }))
      return fresh
    }
    if (resume) learnCost(program)
    else reader.meter.spent = 0
    return program
  }

  /** Without an answer, the first turn after a resume goes uncounted. */
  function learnCost({ query }: Program) {
    query
      .usage_EXPERIMENTAL_MAY_CHANGE_DO_NOT_RELY_ON_THIS_API_YET({ skipBehaviors: true })
      .then(({ session }) => (reader.meter.spent ??= session.total_cost_usd), ignore)
  }

  /** As a turn starts and ends, asks for what Claude Code does not say by itself. */
  function inspect({ query }: Program, message: SDKMessage) {
    const starts = message.type === 'system' && message.subtype === 'init'
    if (!starts && message.type !== 'result') return
    mcp?.refresh().catch(ignore)
    query.getContextUsage({ detail: 'summary' }).then((context) => {
      const usage = reader.meter.measured(context)
      if (!starts) emit({ type: 'usage', ...usage })
    }, ignore)
  }

  /** The session's mode, or else the one in the user's settings, or else asking first. */
  function chooseMode(settings: Settings) {
    const wanted = start.mode ?? settings.permissions?.defaultMode
    reader.mode = modesFor(settings).find(({ id }) => id === wanted)?.id ?? 'default'
    const barred = wanted === BYPASS && reader.mode !== BYPASS
    if (barred) emit(notice('not_configured', { agent: LABEL, setting: 'mode', reason: 'bypass_forbidden' }, 'warning'))
    if (barred || reader.mode !== (start.mode ?? 'default')) emit({ type: 'configured', mode: reader.mode })
  }

  /** A schedule that is due fires at once, and a fork makes a new conversation. */
  const actsAtStart = () =>
    saved.state.schedules.length > 0 || existsSync(scheduleFileIn(start.cwd)) || start.forkOf !== undefined

  async function run() {
    let failure: unknown
    try {
      if (actsAtStart()) await host.needed
      const settings = await settingsFor(start)
      chooseMode(modeSettings(settings))
      const launched = await launch(settings, start.resume ?? start.forkOf)
      mcp = new McpServers(launched.query, emit, saved)
      emit({ type: 'ready', controls: reader.controls })
      reader.background.started()
      // A failure is told only once, so not while nobody reads. The first turn asks too.
      if (!start.early) mcp.refresh().catch(ignore)
      for await (const message of launched.query) {
        await expandLivePreviews(message)
        reader.read(message)
        inspect(launched, message)
      }
    } catch (error) {
      failure = error
    }
    await program?.close()
    reader.turns.returnAll()
    emit(program?.explain(failure) ?? cannotRun(failure))
  }

  function refused(setting: Refused['setting'], error: unknown, reason?: Refused['reason']) {
    if (!closing) emit(notice('not_configured', { agent: LABEL, setting, reason, detail: messageOf(error) }))
  }

  async function configure(program: Program, change: Configure, wasIdle: boolean) {
    const { query } = program
    // Claude Code takes this mode only at its start. An idle one makes way, and the next message starts another.
    if (change.mode === BYPASS && !program.mayBypass && wasIdle) return program.close()
    if (change.mode) {
      query.setPermissionMode(change.mode as PermissionMode).catch((error) => {
        refused('mode', error, change.mode === BYPASS ? 'bypass_needs_idle' : undefined)
        emit({ type: 'configured', mode: reader.mode })
      })
    }
    if (change.model) {
      const name = change.model === 'default' ? await program.defaultModel().catch(() => undefined) : change.model
      query.setModel(name).then(
        () => (model = change.model ?? model),
        (error) => {
          refused('model', error)
          emit({ type: 'configured', model })
        },
      )
    }
    if (change.effort) {
      const effortLevel = change.effort === 'auto' ? await program.defaultEffort() : (change.effort as EffortLevel)
      // Without `ultracode`, a new level would turn that off.
      query.applyFlagSettings({ effortLevel, ultracode: saved.state.ultracode }).then(
        () => (effort = change.effort ?? effort),
        (error) => {
          refused('effort', error)
          emit({ type: 'configured', effort })
        },
      )
    }
  }

  /** Writes in the order of the commands. It never waits for a reply, which a full keeper would hold up. */
  function inOrder(write: (program: Program) => unknown) {
    void serially(() => program && write(program))
  }

  /** Claude Code watches only the files that it loads, so an untrusted folder's are read for each prompt and call. */
  async function refreshRestrictions({ query }: Program) {
    if (start.trusted) return undefined
    const { restrictions } = await settingsFor(start)
    if (restrictions?.complete && !isDeepStrictEqual(restrictions.settings, restricted)) {
      restricted = restrictions.settings
      applied = query.applyFlagSettings(restricted).catch((error) => refused('folder_rules', error))
    }
    return restrictions
  }

  /** Also holds the call until the folder's newest rules apply to it. */
  async function currentGuards() {
    const restrictions = program && (await refreshRestrictions(program))
    await applied
    return restrictions?.guards ?? []
  }

  function endTasks({ query }: Program, ids: string[]) {
    for (const id of ids) query.stopTask(id).catch(ignore)
  }

  function interrupt(program: Program, inTurn: boolean) {
    const { turns, background } = reader
    endTasks(program, background.stop(inTurn))
    // Emptying the queue would also drop the report of a subagent that is spared.
    program.query.interrupt({ cancelQueued: turns.hasUnread || !background.reportWaits }).catch(ignore)
    // A subagent that is stopped withdraws its own request, so in a turn the others' stay open.
    approvals.withdrawAll({ spareBackground: inTurn })
  }

  function handle(command: AgentCommand) {
    unused = false
    switch (command.type) {
      case 'prompt': {
        const uuid = reader.turns.handOver(command.messageId)
        inOrder(refreshRestrictions)
        return inOrder(async (program) => {
          const prompt = await copyAttachments(command, start.folder, emit)
          await program.send(await userMessage(prompt, uuid))
        })
      }
      case 'withdraw': {
        const uuid = reader.turns.uuidOf(command.messageId)
        return inOrder(({ query }) => uuid && void query.cancelAsyncMessage(uuid).catch(ignore))
      }
      case 'answer':
        return inOrder(() => approvals.answer(command))
      case 'stop_task':
        return inOrder((program) => endTasks(program, reader.background.stopOne(command.taskId)))
      case 'reconnect_mcp':
        return inOrder(() => void mcp?.reconnect(command.server).catch(ignore))
      case 'interrupt': {
        const inTurn = !reader.turns.idle
        return inOrder((program) => interrupt(program, inTurn))
      }
      case 'configure': {
        const { idle } = reader
        return inOrder((program) => configure(program, command, idle))
      }
      default:
        command satisfies never
    }
  }

  void run()
  return {
    handle,
    async close() {
      closing = true
      await program?.close()
    },
  }
}

export default adapter
