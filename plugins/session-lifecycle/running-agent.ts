import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { AgentCommand, AgentEvent, Files } from '../../schemas/agent.ts'
import type { TextDelta } from '../../schemas/frames.ts'
import type { Session } from '../../schemas/session.ts'
import { deltasOf, isDelta } from '../../lib/drafts.ts'
import { isSessionGone, Refusal } from '../../lib/refusal.ts'
import type { Change } from './rules/change.ts'
import type { Context } from './context.ts'
import { applyAgentEvent, sourceKey, type PreparedEvent } from './rules/agent-events.ts'
import { applyAgentLoss } from './rules/agent-loss.ts'
import type { AgentLink, AgentOutput } from './runner.ts'
import { briefingFor, isQuiet, type PendingAgentCommand, type State } from './rules/state.ts'
import type { Launch } from './spares.ts'

/** With the time to end a process tree, Stop takes 10 s at most. */
const STOP_DEADLINE_MS = 8000
export const RETRY_MS = 500

type Ending = 'release' | 'kill' | 'detach'

interface Owner {
  readonly state: State
  change(rule: (change: Change) => unknown): Promise<unknown>
  stream(deltas: TextDelta[]): boolean
  showProblem(refusal: Refusal | undefined): void
}

/** Stores files as a session's blobs. During a Stop, they may use the room that is set aside for it. */
export async function storeFiles({ storage }: Context, { session, work }: State, files: Files = []) {
  const attachments = []
  for (const { base64, mime, name } of files) {
    const stored = await storage.blobs.put(session.id, Buffer.from(base64, 'base64'), mime, { urgent: work.stopping })
    attachments.push({ ...stored, name })
  }
  return attachments
}

/** How this session's agent would be started now. */
export async function launchOf(
  { storage, preferences }: Context,
  session: Pick<Session, 'id' | 'agent' | 'cwd' | 'repository' | 'mode' | 'model' | 'effort' | 'agentSessionId'>,
  forkOf?: string,
): Promise<Launch> {
  const { id, agent, cwd, mode, model, effort, agentSessionId: resume } = session
  const trusted = (await preferences.trusts(session)) ?? false
  return { agent, start: { cwd, trusted, resume, forkOf, mode, model, effort, folder: storage.agentFolder(id) } }
}

/** Does the reading and writing that an event needs before the rules get it. */
async function prepare(context: Context, state: State, event: AgentEvent): Promise<PreparedEvent> {
  if (event.type === 'configured') return { ...event, controls: await context.preferences.controls(state.session) }
  if ('controls' in event) await context.preferences.setControls(state.session, event.controls)
  if (event.type !== 'tool_result' || !event.files) return event
  const { files, ...result } = event
  return { ...result, attachments: await storeFiles(context, state, files) }
}

/** Applies a run of an agent's output, leaving out the events that the log already has. */
async function applyOutput(context: Context, change: Change, { seq, handed, drafts = [], events }: AgentOutput) {
  if (handed.length > 0) change.work.orders = change.work.orders.filter(({ id }) => !handed.includes(id))
  for (const draft of drafts) for (const delta of deltasOf(draft)) change.stream(delta)
  const keys = events.flatMap((event) => sourceKey(event) ?? [])
  const known = await context.storage.log.known(change.before.session.id, keys)
  for (const event of events) {
    const key = sourceKey(event)
    const isRepeat = key !== undefined && (known.has(key) || change.keys.has(key))
    if (event.type === 'text_delta') change.stream(event)
    else if (!isRepeat) applyAgentEvent(change, await prepare(context, change.before, event))
    else if (event.type === 'assistant_text' || event.type === 'thinking') change.dropDraft(event.id)
  }
  if (change.durable && change.work.agent) change.work.agent.seq = seq
}

/** One agent process of a session: it is told what the session's state asks for, and its output is committed. */
export class RunningAgent {
  readonly id: string
  /** Resolves when the agent's end is stored, or when it has been left for the next server. */
  readonly finished: Promise<void>
  readonly #context: Context
  readonly #owner: Owner
  #link: AgentLink | undefined
  #sent = new Set<string>()
  #ending: Ending | undefined
  #deadline: NodeJS.Timeout | undefined

  /** With `foundAt`, it was started by an earlier server, and its output is stored up to that number. */
  constructor(context: Context, owner: Owner, id: string, foundAt?: number) {
    this.id = id
    this.#context = context
    this.#owner = owner
    this.finished = this.#run(foundAt)
      .catch((error: unknown) => context.log.error(error, 'Lost track of an agent'))
      .finally(() => clearTimeout(this.#deadline))
  }

  get leaving() {
    return this.#ending !== undefined
  }

  /** Orders that come from now on wait for the next agent. */
  end(ending: Ending) {
    if (this.#ending === ending) return
    this.#ending = ending
    this.#link?.[ending]()
  }

  /** Stops it outside the stored orders. Its answer cannot be stored either, so the deadline ends it. */
  interrupt() {
    if (this.#link) this.#link.send(randomUUID(), { type: 'interrupt' })
    else this.end('kill')
    this.#startDeadline()
  }

  /** Sends the agent what the session's state asks for. Called after every commit. */
  sync() {
    const { state } = this.#owner
    if (state.work.stopping) this.#startDeadline()
    else {
      clearTimeout(this.#deadline)
      this.#deadline = undefined
    }
    if (state.work.agent?.retired && !this.leaving) this.end('release')
    if (!this.#link || this.leaving) return
    for (const { id, order } of state.work.orders) {
      const isCut = order.type === 'prompt' && state.messages.get(order.messageId)?.cut
      if (!this.#sent.has(id) && !isCut) this.#link.send(id, this.#command(order))
    }
    this.#sent = new Set(state.work.orders.map(({ id }) => id))
    if (this.#link.outdated && isQuiet(state)) this.end('release')
  }

  #startDeadline() {
    this.#deadline ??= setTimeout(() => this.end('kill'), STOP_DEADLINE_MS)
  }

  #command(order: PendingAgentCommand): AgentCommand {
    if (order.type !== 'prompt') return order
    const { session, work, messages } = this.#owner.state
    const { text = '', attachments } = messages.get(order.messageId) ?? {}
    const { blobs } = this.#context.storage
    const files = attachments?.map(({ blob, mime, name }) => ({ path: blobs.lend(session.id, blob), mime, name }))
    const briefing = briefingFor(work, messages.get(order.messageId))?.text
    return { ...order, text, briefing, attachments: files }
  }

  async #start() {
    const { extensions, spares, runner } = this.#context
    for (const extension of extensions) await extension.starting?.(this.#owner.state.session)
    const spare = await spares.take(this.#owner.state.session.id, this.id)
    if (spare) return spare
    const { session, work } = this.#owner.state
    const { agent, start } = await launchOf(this.#context, session, work.forkOf)
    return runner.start(this.id, agent, start)
  }

  async #run(foundAt: number | undefined) {
    const { runner } = this.#context
    const link = foundAt === undefined ? await this.#start() : runner.find(this.id, foundAt)
    this.#link = link
    if (this.#ending) link[this.#ending]()
    this.sync()

    try {
      for await (const output of link.output) {
        const isDone =
          this.#stream(output) || (await this.#store((change) => applyOutput(this.#context, change, output)))
        if (!isDone) return link.detach()
        link.confirm(output.seq)
        if (link.outdated) this.sync()
      }
    } catch (error) {
      this.#context.log.error(error, "An agent's last output could not be read")
    }
    if (this.#ending === 'detach') return
    if (await this.#store((change) => applyAgentLoss(change, link.foundGone))) await runner.forget(this.id)
  }

  /** Most output is only deltas, which are spared the wait for a change. */
  #stream({ events, handed, drafts }: AgentOutput) {
    try {
      return handed.length === 0 && !drafts && events.every(isDelta) && this.#owner.stream(events)
    } catch (error) {
      return this.#giveUp(error)
    }
  }

  /** Tries until it is stored, since an agent cannot be asked to say it again. Meanwhile the agent is paused. */
  async #store(rule: (change: Change) => unknown): Promise<boolean> {
    for (let paused = false; ; paused = true) {
      try {
        await this.#owner.change(rule)
        if (paused) this.#owner.showProblem(undefined)
        if (paused) this.#link?.pause(false)
        return true
      } catch (error) {
        if (isSessionGone(error)) return true
        if (this.#context.closing) return false
        if (!(error instanceof Refusal)) return this.#giveUp(error)
        if (!paused) this.#link?.pause(true)
        this.#owner.showProblem(error)
        await sleep(RETRY_MS)
      }
    }
  }

  /** Output that the rules cannot digest would fail for ever, so the agent is ended and the turn with it. */
  #giveUp(error: unknown) {
    this.#context.log.error(error, "An agent's output could not be understood")
    this.end('kill')
    return true
  }
}
