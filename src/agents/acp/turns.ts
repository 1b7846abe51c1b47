import type { ContentBlock, StopReason } from '@agentclientprotocol/sdk'
import type { EventOf } from '../../../schemas/events.ts'
import type { AgentHost } from '../adapter.ts'
import { notice } from '../host.ts'
import type { Approvals } from './approvals.ts'
import { causeOf, needsLogin } from './failures.ts'
import type { Program } from './program.ts'
import type { Translator } from './translate.ts'

interface Parts {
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

const CUT_SHORT: Partial<Record<StopReason, string>> = {
  max_tokens: 'reached its limit of tokens. Send a message to go on.',
  max_turn_requests: 'reached its limit of steps for one turn. Send a message to go on.',
  refusal: 'refused to go on with this message.',
}

/** One prompt at a time: agents disagree about what a second one means. */
export class Turns {
  readonly #parts: Parts
  #turn?: Turn

  constructor(parts: Parts) {
    this.#parts = parts
  }

  get running() {
    return this.#turn !== undefined
  }

  get stopping() {
    return !!this.#turn?.stopped
  }

  /** Begins a turn, or joins the one that runs. */
  send(prompt: ContentBlock[], messageId: string) {
    const { emit, translator } = this.#parts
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
    this.#parts.emit({ type: 'turn_start' })
    void this.#run([{ type: 'text', text }])
  }

  interrupt() {
    const { program, sessionId, approvals } = this.#parts
    if (this.#turn) this.#turn.stopped = true
    // It fails when the process has gone, which `exited` reports.
    program.agent.notify('session/cancel', { sessionId }).catch(() => {})
    approvals.refuseAll()
  }

  #steer(turn: Turn, prompt: ContentBlock[], then: (joined: boolean) => unknown) {
    const { program, sessionId, canSteer } = this.#parts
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
    const { label, program, translator, approvals, emit } = this.#parts
    const turn: Turn = (this.#turn = { remarks: [], steering: Promise.resolve() })
    let reason: EventOf<'turn_end'>['reason']
    let problem
    try {
      const stop = await this.#converse(turn, prompt)
      const limit = CUT_SHORT[stop]
      problem = limit && notice('warning', stop, `${label} ${limit}`)
      reason = stop === 'cancelled' ? 'interrupted' : 'done'
    } catch (error) {
      // A login is read only when the agent starts. The turn ends with the process.
      if (!program.connected || needsLogin(error)) return program.connection.close(error)
      problem = notice('error', 'turn_failed', `${label} failed: ${causeOf(error)}`)
      reason = 'error'
    }
    if (turn.stopped) reason = 'interrupted'
    approvals.refuseAll()
    translator.endTurn(reason === 'done' ? undefined : true)
    if (problem && !turn.stopped) emit(problem)
    this.#turn = undefined
    emit({ type: 'turn_end', reason })
  }

  async #converse(turn: Turn, prompt: ContentBlock[]): Promise<StopReason> {
    const { program, sessionId, translator } = this.#parts
    const { stopReason } = await program.agent.request('session/prompt', { sessionId, prompt }).finally(async () => {
      for (let awaited; awaited !== turn.steering;) await (awaited = turn.steering)
    })
    if (turn.stopped || turn.remarks.length === 0) return stopReason
    translator.endTurn()
    return this.#converse(turn, [{ type: 'text', text: turn.remarks.splice(0).join('\n\n') }])
  }
}
