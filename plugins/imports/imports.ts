import type { HandBack } from '../../schemas/imports.ts'
import type { Session } from '../../schemas/session.ts'
import { Refusal } from '../../lib/refusal.ts'
import { type Lifecycle, storeNew, isQuiet } from '../session-lifecycle/index.ts'
import { othersOf, releaseAgent } from './catch-up.ts'
import type { Copies } from './copies.ts'
import type { Follower } from './follower.ts'
import { originsIn, titleOf } from './listing.ts'
import { commandLine } from './shell.ts'
import type { Sources } from './sources.ts'

const notStarted = () =>
  new Refusal(409, 'not_started', 'The agent has no record of this session yet. Send a message first.')

/** Moves sessions between an agent's own world and Holdfast. */
export class Imports {
  readonly #lifecycle: Lifecycle
  readonly #machine: string
  readonly #sources: Sources
  readonly #follower: Follower
  readonly #copies: Copies
  readonly #underWay = new Map<string, Promise<Session>>()

  constructor(lifecycle: Lifecycle, machine: string, sources: Sources, follower: Follower, copies: Copies) {
    this.#lifecycle = lifecycle
    this.#machine = machine
    this.#sources = sources
    this.#follower = follower
    this.#copies = copies
  }

  adopt(agent: string, agentSessionId: string): Promise<Session> {
    const key = JSON.stringify([agent, agentSessionId])
    const adopting =
      this.#underWay.get(key) ?? this.#adopt(agent, agentSessionId).finally(() => this.#underWay.delete(key))
    this.#underWay.set(key, adopting)
    return adopting
  }

  async fork(id: string): Promise<Session> {
    const original = await this.#lifecycle.get(id)
    const { agent, agentSessionId, cwd, title, model, effort, branch, repository } = original
    if (!this.#sources.catchesUp(agent)) throw new Refusal(400, 'no_fork', "This agent's sessions cannot be forked.")
    if (agentSessionId === undefined) throw notStarted()
    await this.#copies.prepare(id)
    const { modes } = await this.#lifecycle.context.preferences.controls(original)
    // A mode that does not ask is chosen for each session.
    const mode = modes.find((each) => each.id === original.mode && each.asks)?.id
    const copied = { agent, cwd, mode, model, effort, branch, repository }
    const fork = await this.#read(await this.#create({ ...copied, title: `Fork of ${title}`, forkOf: agentSessionId }))
    const live = await this.#lifecycle.open(fork.id)
    const text = `This is a fork of “${title}”. It branches off at your first message here, and leaves the original as it is.`
    await live.change((change) => change.notice('info', 'forked', text))
    return live.state.session
  }

  async takeOver(id: string): Promise<Session> {
    const outside = await this.#sources.open((await this.#lifecycle.get(id)).agent)
    const holders = await othersOf(outside, await this.#lifecycle.open(id))
    await Promise.all(holders.map((holder) => holder.end()))
    return this.#current(id)
  }

  async handBack(id: string): Promise<HandBack> {
    const { agent } = await this.#lifecycle.get(id)
    const outside = this.#sources.has(agent) ? await this.#sources.open(agent) : undefined
    if (!outside?.resumeCommand)
      throw new Refusal(400, 'no_hand_back', "This agent's sessions cannot be continued in a terminal.")
    const live = await this.#lifecycle.open(id)
    const { cwd, agentSessionId } = live.state.session
    if (!isQuiet(live.state)) {
      const message = 'The agent is working, in a turn or in the background. Wait for it, or stop it.'
      throw new Refusal(409, 'session_busy', message)
    }
    if (agentSessionId === undefined) throw notStarted()
    await releaseAgent(live)
    await this.#copies.prepare(id)
    return { command: commandLine(cwd, outside.resumeCommand(agentSessionId)) }
  }

  async #adopt(agent: string, agentSessionId: string) {
    const { storage } = this.#lifecycle.context
    const outside = await this.#sources.open(agent)
    const known = await storage.sessions.knownAs(agent, agentSessionId)
    if (known) return this.#current(known)
    const described = await (await outside.list()).find((each) => each.agentSessionId === agentSessionId)?.describe()
    if (!described) {
      const message = 'The agent has no readable conversation with this id on this machine. List the imports again.'
      throw new Refusal(404, 'import_not_found', message)
    }
    const session = await this.#create({ agent, agentSessionId, cwd: described.cwd, title: titleOf(described) })
    await originsIn(storage).set(session.id, agentSessionId)
    return this.#read(session)
  }

  #create(fields: Omit<Parameters<typeof storeNew>[1], 'machine'>) {
    return storeNew(this.#lifecycle.context, { ...fields, machine: this.#machine, importing: 0 })
  }

  /** Half a history is not kept, unless the next server can finish it. */
  async #read({ id }: Session) {
    try {
      return await this.#current(id)
    } catch (error) {
      if (!this.#lifecycle.context.closing) await this.#lifecycle.delete(id).catch(() => {})
      throw error
    }
  }

  async #current(id: string) {
    const live = await this.#lifecycle.open(id)
    await this.#follower.sync(live)
    return live.state.session
  }
}
