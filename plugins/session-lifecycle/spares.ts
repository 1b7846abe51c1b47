import { isDeepStrictEqual } from 'node:util'
import type { FastifyBaseLogger } from 'fastify'
import type { AgentStart } from '../../schemas/agent.ts'
import { newAgentId } from './rules/turns.ts'
import type { AgentLink, AgentRunner } from './runner.ts'

/** Everything that decides how an agent starts. */
export interface Launch {
  agent: string
  start: AgentStart
}

interface Spare {
  id: string
  launch: Launch
  link: AgentLink
  ending?: Promise<void>
}

/**
 * Agents that were started ahead of a message, one at most for each session id. Nothing of a spare is stored, and its
 * output is not read, until its session takes it. So one that is never used leaves no trace in the session.
 */
export class Spares {
  readonly #runner: AgentRunner
  readonly #log: FastifyBaseLogger
  readonly #spares = new Map<string, Spare>()

  constructor(runner: AgentRunner, log: FastifyBaseLogger) {
    this.#runner = runner
    this.#log = log
  }

  /** The oldest first. A spare counts until its processes are gone. */
  get sessions() {
    return [...this.#spares.keys()]
  }

  has(session: string) {
    return this.#spares.has(session)
  }

  matches(session: string, launch: Launch) {
    const spare = this.#spares.get(session)
    return !!spare && !spare.ending && isDeepStrictEqual(spare.launch, launch)
  }

  /** The id of the session's spare, if it can stand in for an agent that is started like this. */
  idFor(session: string, launch: Launch) {
    const spare = this.#spares.get(session)
    return spare?.link.running && this.matches(session, launch) ? spare.id : undefined
  }

  /** The session must have none. */
  start(session: string, launch: Launch) {
    const id = newAgentId()
    const link = this.#runner.start(id, launch.agent, { ...launch.start, early: true })
    this.#spares.set(session, { id, launch, link })
  }

  /** Hands over the spare with this id. Any other is ended first, since two agents must not share a conversation. */
  async take(session: string, id: string): Promise<AgentLink | undefined> {
    const spare = this.#spares.get(session)
    if (spare?.id !== id || spare.ending) {
      await this.end(session)
      return undefined
    }
    this.#spares.delete(session)
    return spare.link
  }

  /** Never rejects. */
  async end(session: string) {
    const spare = this.#spares.get(session)
    if (!spare) return
    await (spare.ending ??= this.#discard(spare)
      .catch((error: unknown) => this.#log.error(error, 'An unused agent could not be ended'))
      .finally(() => this.#spares.delete(session)))
  }

  async #discard({ id, link }: Spare) {
    link.kill()
    for await (const { seq } of link.output) link.confirm(seq)
    await this.#runner.forget(id)
  }
}
