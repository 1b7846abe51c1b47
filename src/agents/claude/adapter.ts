import type { PermissionMode, Settings } from '@anthropic-ai/claude-agent-sdk/core'
import { messageOf } from '../../../plugins/text.ts'
import type { AgentCommand, AgentEvent } from '../../../schemas/agent.ts'
import type { Adapter } from '../adapter.ts'
import { Approvals } from './approvals.ts'
import { commandsOf, CONTROLS, modelsOf } from './controls.ts'
import type { ClaudeOptions } from './definition.ts'
import { BYPASS, modesFor } from './modes.ts'
import { notBypassing, notice, notResumed } from './notices.ts'
import { cannotRun, Program, settingsFor } from './program.ts'
import { userMessage } from './prompt.ts'
import { Reader } from './reader.ts'

const adapter: Adapter<ClaudeOptions | undefined> = (start, host, { path } = {}) => {
  let program: Program | undefined
  let closing = false
  let exited = false
  let commands: Promise<unknown> = Promise.resolve()
  let model = start.model ?? 'default'

  function emit(event: AgentEvent) {
    if (exited) return
    exited = event.type === 'exited'
    if (event.type === 'configured') model = event.model ?? model
    host.emit(event)
  }

  const reader = new Reader(emit)
  const approvals = new Approvals(emit, reader.translator, start.trusted)

  /** Resolves when Claude Code is ready for a prompt. */
  async function launch(settings: Settings, resume?: string, old?: boolean): Promise<Program> {
    if (closing) throw new Error('It was closed.')
    const { mode } = reader
    program = new Program({ ...start, mode, resume, path, old, canUseTool: approvals.ask, room: () => host.room() })
    try {
      const { models, commands } = await program.query.initializationResult()
      reader.controls = {
        ...CONTROLS,
        modes: modesFor(settings, models),
        models: modelsOf(models),
        commands: commandsOf(commands),
      }
    } catch (error) {
      if (!old && (await program.isOld())) return launch(settings, resume, true)
      if (!resume || closing || !program.gaveUp) throw error
      // Only if it starts without the conversation was the conversation at fault.
      const fresh = await launch(settings, undefined, old)
      emit(notResumed(resume, messageOf(error)))
      return fresh
    }
    if (resume) learnCost(program)
    else reader.meter.spent = 0
    return program
  }

  /** Without an answer, the first turn after a resume goes uncounted. */
  function learnCost({ query }: Program) {
    query.usage_EXPERIMENTAL_MAY_CHANGE_DO_NOT_RELY_ON_THIS_API_YET({ skipBehaviors: true }).then(
      ({ session }) => (reader.meter.spent ??= session.total_cost_usd),
      () => {},
    )
  }

  /** The session's mode, or else the one in the user's settings, or else asking first. */
  function chooseMode(settings: Settings) {
    const wanted = start.mode ?? settings.permissions?.defaultMode
    reader.mode = modesFor(settings).find(({ id }) => id === wanted)?.id ?? 'default'
    const barred = wanted === BYPASS && reader.mode !== BYPASS
    if (barred) emit(notBypassing())
    if (barred || reader.mode !== (start.mode ?? 'default')) emit({ type: 'configured', mode: reader.mode })
  }

  async function run() {
    let failure: unknown
    try {
      const settings = await settingsFor(start).catch((): Settings => ({}))
      chooseMode(settings)
      const { query } = await launch(settings, start.resume ?? start.forkOf)
      emit({ type: 'ready', controls: reader.controls })
      for await (const message of query) reader.read(message)
    } catch (error) {
      failure = error
    }
    await program?.close()
    reader.turns.returnAll()
    emit({ type: 'exited', ...(program?.explain(failure) ?? cannotRun(messageOf(failure))) })
  }

  function refused(what: string, error: unknown) {
    if (!closing) emit(notice('error', 'not_configured', `Claude Code did not change ${what}: ${messageOf(error)}`))
  }

  async function configure(program: Program, change: { mode?: string; model?: string }, wasIdle: boolean) {
    const { query } = program
    // Claude Code takes this mode only at its start. An idle one makes way, and the next message starts another.
    if (change.mode === BYPASS && !program.mayBypass && wasIdle) return program.close()
    if (change.mode) {
      query.setPermissionMode(change.mode as PermissionMode).catch((error) => {
        refused('the mode', change.mode === BYPASS ? 'it can only start to allow everything while it is idle.' : error)
        emit({ type: 'configured', mode: reader.mode })
      })
    }
    if (change.model) {
      const name = change.model === 'default' ? await program.defaultModel().catch(() => undefined) : change.model
      query.setModel(name).then(
        () => (model = change.model ?? model),
        (error) => {
          refused('the model', error)
          emit({ type: 'configured', model })
        },
      )
    }
  }

  /** Writes in the order of the commands. It never waits for a reply, which a full keeper would hold up. */
  function inOrder(write: (program: Program) => unknown) {
    commands = commands.then(() => program && write(program))
  }

  // A request fails when the process has gone, which `exited` reports.
  const ignore = () => {}

  function handle(command: AgentCommand) {
    switch (command.type) {
      case 'prompt': {
        const uuid = reader.turns.handOver(command.messageId)
        return inOrder(async (program) => program.send(await userMessage(command, uuid)))
      }
      case 'withdraw': {
        const uuid = reader.turns.uuidOf(command.messageId)
        return inOrder(({ query }) => uuid && void query.cancelAsyncMessage(uuid).catch(ignore))
      }
      case 'answer':
        return inOrder(() => approvals.answer(command))
      case 'interrupt':
        return inOrder(({ query }) => {
          for (const task of reader.tasksToStop) query.stopTask(task).catch(ignore)
          query.interrupt({ cancelQueued: true }).catch(ignore)
          approvals.refuseAll()
        })
      case 'configure': {
        const { idle } = reader
        return inOrder((program) => configure(program, command, idle))
      }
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
