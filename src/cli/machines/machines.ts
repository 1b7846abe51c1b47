import { existsSync, realpathSync } from 'node:fs'
import { hostname } from 'node:os'
import { join, resolve } from 'node:path'
import { refusalOf, wordsOf } from '../../../lib/display/commands.ts'
import { fullPath } from '../../../lib/node/folders.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import { compareSessions, type Outgoing, type SessionListQuery, type Store } from '../../client/index.ts'
import { note } from '../output.ts'
import { dataFolder } from '../settings.ts'
import { clip } from '../text/layout.ts'
import { nameOf } from '../text/sessions.ts'
import { storeIn } from './file-store.ts'
import { findMember } from './fleet-member.ts'
import { Machine, type FoundSession, type Login } from './machine.ts'

export interface Scope {
  data?: string
  machine?: string
}

/** So long a prefix is taken to name one session, so that the first server that has it ends the search. */
const DISTINCT_LENGTH = 8
const MOST_REFUSALS_TOLD = 3

export const loginKey = (url: string) => `login ${url}`

/** Every server that a command covers. */
export class Machines {
  readonly data: string
  readonly store: Store
  readonly local: Machine
  readonly remote: Machine[]
  /** The verb has dealt with refusals itself, so `close` need not tell of them. */
  refusalsTold = false
  /** The one that `--machine` names. */
  #chosen: Machine | undefined
  /** Set if `--machine` names a member of a fleet, which is then reached through the chosen server. */
  member: string | undefined

  static async open(scope: Scope) {
    const data = dataFolder(scope)
    const store = storeIn(data)
    const logins = await Promise.all((await store.keys(loginKey(''))).map((key) => store.get(key)))
    const machines = new Machines(data, store, logins as Login[])
    if (scope.machine !== undefined) await machines.#choose(scope.machine)
    return machines
  }

  private constructor(data: string, store: Store, logins: Login[]) {
    this.data = data
    this.store = store
    this.local = new Machine(hostname().replace(/\.local$/, ''), data, store)
    this.remote = logins.map((login) => new Machine(login.name, data, store, login))
  }

  async #choose(name: string) {
    if ((this.#chosen = this.#called(name))) return
    const { found, names } = await findMember(this.all, name)
    if (!found) throw await this.close().then(() => this.#unknown(name, names))
    this.#chosen = found.server
    this.member = found.name
  }

  named(name: string): Machine {
    const machine = this.#called(name)
    if (!machine) throw this.#unknown(name)
    return machine
  }

  #called(name: string) {
    const fits = ({ name: own, login }: Machine) =>
      [own.toLowerCase(), login?.url.toLowerCase() ?? 'local'].includes(name.toLowerCase().replace(/\/+$/, ''))
    return [this.local, ...this.remote].find(fits)
  }

  #unknown(name: string, members: string[] = []) {
    const known = [...new Set([...[this.local, ...this.remote].map((each) => each.name), ...members])].join(', ')
    return new Error(`No machine is called "${name}". These are known: ${known}. Add one with \`holdfast login URL\`.`)
  }

  /** The local server counts only once it has run. */
  get all(): Machine[] {
    if (this.#chosen) return [this.#chosen]
    return existsSync(join(this.data, 'holdfast.db')) ? [this.local, ...this.remote] : this.remote
  }

  /** There are servers, and not one has answered. */
  get noneAnswered() {
    return this.all.length > 0 && this.all.every(({ problem }) => problem)
  }

  /** Where something new goes. */
  get target(): Machine {
    return this.#chosen ?? this.local
  }

  async startLocal() {
    return (await import('./start.ts')).ensureRunning(this.local, this.data)
  }

  /** The target, which is started first if it is the local server. */
  async running(): Promise<Machine> {
    if (this.target === this.local) await this.startLocal()
    return this.target
  }

  /** Those that need the user first. A `folder` may be relative to the current one. */
  async list({ folder, ...query }: SessionListQuery, most?: number): Promise<FoundSession[]> {
    const place = (machine: Machine) => (folder === undefined ? undefined : folderOn(machine, folder, this.member))
    const lists = await Promise.all(this.all.map((each) => each.list({ ...query, folder: place(each) }, most)))
    const found = distinct(lists.flat()).filter(({ session }) => session.machine === (this.member ?? session.machine))
    return found.sort((a, b) => compareSessions(a.session, b.session))
  }

  /** Says which servers did not answer. */
  report() {
    for (const machine of this.all) if (machine.problem) note(machine.explain(machine.problem))
  }

  /** Resolves once the clients have read their outboxes. The file store is synchronous, so one tick is enough. */
  outboxesRead() {
    return new Promise(setImmediate)
  }

  /** The session whose id starts so. With `start`, the local server is started if the session may be there. */
  async find(prefix: string, { start = false } = {}): Promise<FoundSession> {
    if (!prefix) throw new Error('Give a session’s id, or the start of it. `holdfast list` shows them.')
    let found = await this.#withPrefix(prefix.toLowerCase())
    const mayBeLocal = this.local.problem?.code === 'unreachable' && !found.some(({ machine }) => machine.login)
    if (start && mayBeLocal) {
      // If it hangs, the device's copy will do: a message can wait in the outbox.
      await this.startLocal().catch((error: { code?: string }) => {
        if (error.code !== 'unreachable' || found.length === 0) throw error
      })
      found = await this.#withPrefix(prefix.toLowerCase())
    }
    const [only, other] = found
    if (other) {
      const some = found.slice(0, 8).map(({ session }) => `\n  ${nameOf(session)}`)
      throw new Error(`Several sessions start with "${prefix}". Give more of the id:${some.join('')}`)
    }
    if (only && !only.stale) {
      const { machine, session } = only
      await machine.remember(session)
      // What was written to a part of its id goes first.
      const byPrefix = ({ sessionId }: Outgoing) => sessionId !== session.id && session.id.startsWith(sessionId)
      if (machine.client.view.outbox.some(byPrefix)) await machine.drain()
    }
    if (only) return only
    const causes = this.all.flatMap((machine) => (machine.problem ? `\n${machine.explain(machine.problem)}` : []))
    throw new Error(`No session starts with "${prefix}". \`holdfast list\` shows their ids.${causes.join('')}`)
  }

  async close() {
    await Promise.all([this.local, ...this.remote].map((machine) => machine.close()))
    if (!this.refusalsTold) this.#tellRefusals()
  }

  /** Any command may be the one that sends an earlier one's message, and so hears of its refusal. */
  #tellRefusals() {
    const refused = this.all.flatMap(({ client }) => client.view.refused)
    for (const entry of refused.slice(-MOST_REFUSALS_TOLD)) {
      const words = clip(safeLine(wordsOf(entry.command).slice(0, 1000)), 200)
      note([refusalOf(entry), words].filter(Boolean).join('\n  '))
    }
    if (refused.length > 0) note('`holdfast outbox` has all that was refused, to copy, retry or discard.')
  }

  #withPrefix(idPrefix: string) {
    const searches = this.all.flatMap((machine) =>
      [false, true].map((archived) => machine.list({ idPrefix, archived }, 2)),
    )
    return new Promise<FoundSession[]>((done) => {
      for (const search of idPrefix.length >= DISTINCT_LENGTH ? searches : [])
        void search.then((found) => found[0] && !found[0].stale && done(found))
      void Promise.all(searches).then((lists) => done(distinct(lists.flat())))
    })
  }
}

/** Resolves a relative folder. A remote machine's absolute path is kept, since it may be in another system's form. */
export function folderOn({ login }: Machine, folder: string, member?: string) {
  const fromHome = /^~($|[\\/])/.test(folder)
  if (login || member)
    return fromHome || /^([\\/]|\w:)/.test(folder) ? folder.replace(/(?<=\w)[\\/]+$/, '') : resolve(folder)
  const path = fromHome ? fullPath(folder) : resolve(folder)
  // The device's copy of the list, which serves while the server is down, has real paths.
  return existsSync(path) ? realpathSync.native(path) : path
}

/** One server can be known twice, as the local one and by a login, and the members of a fleet list the same sessions. */
export function distinct(found: FoundSession[]) {
  const byId = new Map<string, FoundSession>()
  for (const each of found)
    if (byId.get(each.session.id)?.stale ?? !byId.has(each.session.id)) byId.set(each.session.id, each)
  return [...byId.values()]
}
