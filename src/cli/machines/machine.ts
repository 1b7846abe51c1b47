import { safeLine } from '../../../lib/safe-text.ts'
import { inInbox } from '../../../lib/session-state.ts'
import {
  Client,
  HoldfastError,
  type ServerInfo,
  type Session,
  type SessionListQuery,
  type Store,
} from '../../client/index.ts'
import { countUnsent } from '../../client/outbox-rules.ts'
import { ignore } from '../../client/platform.ts'
import { passes } from '../../client/session-list.ts'
import { doesNotAnswer, isSuspended, localServer } from '../local-server.ts'
import { since } from '../text/age.ts'
import { COPY_SIZE, ListCopy, LOCAL } from './list-copy.ts'
import { transport } from './transport.ts'

/** What `holdfast login` keeps of a server. */
export interface Login {
  name: string
  url: string
  token: string
  auth?: string
}

export interface FoundSession {
  machine: Machine
  session: Session
  /** It is this device's copy, since the server did not answer. */
  stale?: boolean
}

/** How long one server may hold up a command that covers several. */
const TIMEOUT_MS = 4000
const ID_LENGTH = 36
const PAGE_SIZE = 1000

/** Resolves with nothing if the promise takes longer. */
export function within<Value>(ms: number, promise: Promise<Value>) {
  let timer: NodeJS.Timeout
  const late = new Promise<undefined>(
    (resolve) => (timer = setTimeout(() => resolve(undefined), Math.min(ms, 2 ** 31 - 1))),
  )
  return Promise.race([promise, late]).finally(() => clearTimeout(timer))
}

/** A suspended server would accept a request and never answer, so none is made. */
function awakeServer(data: string) {
  const server = localServer(data)
  return server && !isSuspended(server.pid) ? server : undefined
}

/** One server as the command line knows it: the one of this data folder, or one that it is logged in to. */
export class Machine {
  readonly name: string
  readonly client: Client
  /** Missing for the local server. */
  readonly login: Login | undefined
  /** Why its sessions could not be listed. */
  problem: HoldfastError | undefined
  /** Known after `askAboutFleet`. */
  inFleet = false
  #data: string
  #copy: ListCopy
  #answered = false

  constructor(name: string, data: string, store: Store, login?: Login) {
    const namespace = login?.url ?? LOCAL
    this.name = safeLine(name)
    this.login = login
    this.#data = data
    this.#copy = new ListCopy(store, namespace)
    this.client = new Client({
      // The local server has a new token, and maybe a new port, each time it starts.
      ...(login ?? { url: 'http://localhost', token: '', locate: () => awakeServer(data) }),
      ...transport(login?.auth, (failure) => (this.#answered = !failure)),
      store,
      namespace,
      // A second copy in the same folder would outlive a deletion that was made on another device.
      cache: login ? {} : { sessions: 0 },
      schedule: (run) => setImmediate(run),
      timing: { grace: 1500, retryMax: 3000 },
    })
  }

  /** How many messages for a session wait in the outbox. */
  unsent(sessionId: string) {
    return countUnsent(this.client.view.outbox, sessionId)
  }

  /** A failure of this server in the command line's words, with what to do about it. */
  explain(error: unknown): string {
    const { code, message } = error as HoldfastError
    const { lastSeen } = this.client.view
    if (code === 'unauthorized' && this.login)
      return `${this.name} no longer accepts this device. Run \`holdfast login ${this.login.url}\`.`
    if (code !== 'unreachable') return message
    const seen = lastSeen ? ` It was last seen ${since(lastSeen)}.` : ''
    if (this.login) return `${this.name} (${this.login.url}) cannot be reached.${seen}`
    const server = localServer(this.#data)
    if (server) return doesNotAnswer(server.pid)
    return `The server on this machine is not running.${seen} Start it with \`holdfast start\`.`
  }

  /** Does something with this server, and rewords a failure with `explain`. */
  async use<Result>(work: (client: Client) => Promise<Result>): Promise<Result> {
    try {
      return await work(this.client)
    } catch (error) {
      throw error instanceof HoldfastError ? new HoldfastError(error.code, this.explain(error)) : error
    }
  }

  /** Finds out quickly whether it answers, and sets `problem`. */
  async probe() {
    this.problem = await this.askAboutFleet().then(
      () => undefined,
      (error: HoldfastError) => error,
    )
  }

  async askAboutFleet() {
    this.inFleet = !!(await this.client.request<ServerInfo>('GET', '/v1/server', { timeout: TIMEOUT_MS })).fleet
  }

  /** At least `most` sessions, if there are so many. If the server does not answer, those that were last seen. */
  async list(query: SessionListQuery, most = Infinity): Promise<FoundSession[]> {
    const limit = Math.min(PAGE_SIZE, Math.max(most, COPY_SIZE))
    const sessions = new Map<string, Session>()
    try {
      let cursor: string | undefined
      do {
        const page = await this.client.sessions({ ...query, limit, cursor }, TIMEOUT_MS)
        for (const session of page.sessions) sessions.set(session.id, session)
        cursor = page.next
      } while (cursor && sessions.size < most)
    } catch (error) {
      this.problem = error as HoldfastError
      const copy = this.problem.code === 'unauthorized' ? [] : await this.#copy.read()
      return copy
        .filter((each) => passes(each, { ...query, withInbox: query.inbox }) && (!query.inbox || inInbox(each)))
        .filter((each) => each.id.startsWith(query.idPrefix ?? ''))
        .map((session) => ({ machine: this, session, stale: true }))
    }
    this.problem = undefined
    const all = [...sessions.values()]
    if (Object.values(query).every((value) => value === undefined)) await this.#copy.save(all)
    return all.map((session) => ({ machine: this, session }))
  }

  /** Keeps a session in the copy, so that it can be found while the server is away. */
  async remember(session: Session) {
    await this.#copy.save([session, ...(await this.#copy.read()).filter(({ id }) => id !== session.id)])
  }

  async forget(ids: Set<string>) {
    await this.#copy.forget(ids).catch(ignore)
  }

  /** Gives what waits in the outbox a moment to leave, if the server is there. */
  async drain() {
    if (this.client.view.outbox.length > 0 && !this.#answered) await this.probe()
    await this.#waitForOutbox()
  }

  async close() {
    await this.#waitForOutbox()
    await this.client.close()
  }

  async #waitForOutbox() {
    const quiet = () =>
      within(
        TIMEOUT_MS,
        this.client.until(
          ({ outbox, unpaired }) => !this.#answered || unpaired || outbox.every((each) => each.problem ?? each.blocked),
        ),
      )
    await quiet()
    if (await this.#readdress()) await quiet()
  }

  /** A message that was written while the server hung may have only the start of its session's id. True if any had. */
  async #readdress() {
    let moved = false
    for (const { id, sessionId: idPrefix, command, problem } of this.client.view.refused) {
      if (!this.#answered || problem?.code !== 'session_not_found' || idPrefix.length >= ID_LENGTH) continue
      const lists = await Promise.all([false, true].map((archived) => this.list({ idPrefix, archived }, 2)))
      const [only, other] = lists.flat()
      if (!only || other || only.stale || only.session.id === idPrefix) continue
      void this.client.discard(id)
      void this.client.command(only.session.id, command)
      moved = true
    }
    return moved
  }
}
