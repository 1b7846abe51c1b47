import type { FastifyInstance } from 'fastify'
import type { HandBack } from '../../schemas/imports.ts'
import type { Session } from '../../schemas/session.ts'
import { notice } from '../../lib/notices.ts'
import { shareJob } from '../../lib/queues.ts'
import { Refusal } from '../../lib/refusal.ts'
import type { Lifecycle } from '../session-lifecycle/index.ts'
import type { Storage } from '../transcript-storage/index.ts'
import { othersOf } from './catch-up.ts'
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
  readonly #storage: Storage
  readonly #sources: Sources
  readonly #follower: Follower
  readonly #copies: Copies
  readonly #underWay = new Map<string, Promise<Session>>()

  constructor({ lifecycle, storage }: FastifyInstance, sources: Sources, follower: Follower, copies: Copies) {
    this.#lifecycle = lifecycle
    this.#storage = storage
    this.#sources = sources
    this.#follower = follower
    this.#copies = copies
  }

  adopt(agent: string, agentSessionId: string): Promise<Session> {
    const key = JSON.stringify([agent, agentSessionId])
    return shareJob(this.#underWay, key, () => this.#adopt(agent, agentSessionId))
  }

  async fork(original: Session): Promise<Session> {
    const { id, agent, agentSessionId, cwd, title, model, effort, branch, repository } = original
    if (!this.#sources.catchesUp(agent)) throw new Refusal(400, 'no_fork', "This agent's sessions cannot be forked.")
    if (agentSessionId === undefined) throw notStarted()
    await this.#copies.prepare(id)
    const mode = await this.#lifecycle.preferences.modeToCarryOver(original)
    const copied = { agent, cwd, mode, model, effort, branch, repository, importing: 0 }
    const fork = await this.#lifecycle.adopt({ ...copied, title: `Fork of ${title}`, forkOf: agentSessionId })
    await this.#readHistory(fork)
    const live = await this.#lifecycle.open(fork.id)
    await live.change((edit) => edit.log(notice('forked', { title })))
    return live.session
  }

  async takeOver({ id, agent }: Session): Promise<Session> {
    const external = await this.#sources.open(agent)
    const holders = await othersOf(external, await this.#lifecycle.open(id))
    await Promise.all(holders.map((holder) => holder.end()))
    return this.#caughtUp(id)
  }

  async handBack({ id, agent }: Session): Promise<HandBack> {
    const external = this.#sources.has(agent) ? await this.#sources.open(agent) : undefined
    if (!external?.resumeCommand)
      throw new Refusal(400, 'no_hand_back', "This agent's sessions cannot be continued in a terminal.")
    const live = await this.#lifecycle.open(id)
    const { cwd, agentSessionId } = live.session
    if (!live.view.quiet) {
      const message = 'The agent is working, in a turn or in the background. Wait for it, or stop it.'
      throw new Refusal(409, 'session_busy', message)
    }
    if (agentSessionId === undefined) throw notStarted()
    await live.releaseAgent()
    await this.#copies.prepare(id)
    return { command: commandLine(cwd, external.resumeCommand(agentSessionId)) }
  }

  async #adopt(agent: string, agentSessionId: string) {
    const external = await this.#sources.open(agent)
    const known = await this.#storage.sessions.knownAs(agent, agentSessionId)
    if (known) return this.#caughtUp(known)
    const described = await (await external.list()).find((each) => each.agentSessionId === agentSessionId)?.describe()
    if (!described) {
      const message = 'The agent has no readable conversation with this id on this machine. List the imports again.'
      throw new Refusal(404, 'import_not_found', message)
    }
    const session = await this.#lifecycle.adopt({
      agent,
      agentSessionId,
      cwd: described.cwd,
      title: titleOf(described),
      importing: 0,
    })
    await originsIn(this.#storage).set(session.id, agentSessionId)
    return this.#readHistory(session)
  }

  /** Half a history is not kept, unless the next server can finish it. */
  async #readHistory({ id }: Session) {
    try {
      return await this.#caughtUp(id)
    } catch (error) {
      if (!this.#lifecycle.closing) await this.#lifecycle.delete(id).catch(() => {})
      throw error
    }
  }

  async #caughtUp(id: string) {
    const live = await this.#lifecycle.open(id)
    await this.#follower.sync(live)
    return live.session
  }
}
