import type { ContentBlock, StopReason } from '@agentclientprotocol/sdk'
import { notice } from '../../../lib/notices.ts'
import type { EventOf } from '../../../schemas/events.ts'
import type { AgentHost } from '../adapter.ts'
import type { Approvals } from './approvals.ts'
import { causeOf, needsLogin, type Program } from './program.ts'
import type { Translator } from './translate.ts'

interface TurnsDeps {
  label: string
  program: Program
  sessionId: string
  canSteer: boolean
  translator: Translator
  approvals: Approvals
  emit: AgentHost['emit']
}

interface Turn {
  stopped?: boolean
  /** Words for the agent that have to wait until it has answered the prompt. */
  remarks: string[]
  /** The turn does not end before it is known which steers joined it. */
  steering: Promise<unknown>
}

/** One prompt at a time: agents disagree about what a second one means. */
export class Turns {
  readonly #deps: TurnsDeps
  #turn?: Turn

  constructor(deps: TurnsDeps) {
    this.#deps = deps
  }

  get running() {
    return this.#turn !== undefined
  }

  get stopping() {
    return !!this.#turn?.stopped
  }

  /** Begins a turn, or joins the one that runs. */
  send(prompt: ContentBlock[], messageId: string) {
    const { emit, translator } = this.#deps
    if (this.#turn) {
      return this.#steer(this.#turn, prompt, (joined) => {
        if (joined) translator.endBlock()
        emit({ type: joined ? 'taken' : 'returned', messageId })
      })
    }
    translator.endBlock()
    emit({ type: 'taken', messageId })
    void this.#run(prompt)
  }

  /** Tells the agent something that is no message of the transcript, as soon as it can listen. */
  remark(text: string) {
    const turn = this.#turn
    if (turn) return this.#steer(turn, [{ type: 'text', text }], (joined) => joined || turn.remarks.push(text))
    this.#deps.emit({ type: 'turn_start' })
    void this.#run([{ type: 'text', text }])
  }

  interrupt() {
    const { program, sessionId, approvals } = this.#deps
    if (this.#turn) this.#turn.stopped = true
    // It fails when the process has gone, which `exited` reports.
    program.agent.notify('session/cancel', { sessionId }).catch(() => {})
    approvals.withdrawAll()
  }

  #steer(turn: Turn, prompt: ContentBlock[], then: (joined: boolean) => unknown) {
    const { program, sessionId, canSteer } = this.#deps
    if (!canSteer || turn.stopped) return void then(false)
    const request = { sessionId, prompt, _meta: { steering: { idleBehavior: 'promptRequired' } } }
    const steering = program.agent.request<{ outcome?: string } | null>('_session/steering', request).then(
      (answer) => then(answer?.outcome === 'injected' || answer?.outcome === 'startedNewTurn'),
      // An agent that died may have acted on it, so then it must not run again.
      () => then(!program.connected),
    )
    turn.steering = Promise.all([turn.steering, steering])
  }

  async #run(prompt: ContentBlock[]) {
    const { label: agent, program, translator, approvals, emit } = this.#deps
    const turn: Turn = (this.#turn = { remarks: [], steering: Promise.resolve() })
    let reason: EventOf<'turn_end'>['reason']
    let problem
    try {
      const stop = await this.#converse(turn, prompt)
      if (stop === 'max_tokens' || stop === 'max_turn_requests' || stop === 'refusal') problem = notice(stop, { agent })
      reason = stop === 'cancelled' ? 'interrupted' : 'done'
    } catch (error) {
      // A login is read only when the agent starts. The turn ends with the process.
      if (!program.connected || needsLogin(error)) return program.connection.close(error)
      problem = notice('turn_failed', { agent, detail: causeOf(error) })
      reason = 'error'
    }
    if (turn.stopped) reason = 'interrupted'
    approvals.withdrawAll()
    translator.endTurn(reason === 'done' ? undefined : true)
    if (problem && !turn.stopped) emit(problem)
    this.#turn = undefined
    emit({ type: 'turn_end', reason })
  }

  async #converse(turn: Turn, prompt: ContentBlock[]): Promise<StopReason> {
    const { program, sessionId, translator } = this.#deps
    const { stopReason } = await program.agent.request('session/prompt', { sessionId, prompt }).finally(async () => {
      for (let awaited; awaited !== turn.steering;) await (awaited = turn.steering)
    })
    if (turn.stopped || turn.remarks.length === 0) return stopReason
    translator.endTurn()
    return this.#converse(turn, [{ type: 'text', text: turn.remarks.splice(0).join('\n\n') }])
  }
}
