import { EventEmitter } from 'node:events'
import type { Command } from '../../schemas/commands.ts'
import type { NewEvent } from '../../schemas/events.ts'
import type { AgentInfo, NewSession, SessionList, SessionListQuery } from '../../schemas/http.ts'
import type { Session } from '../../schemas/session.ts'
import { namesOf } from '../../lib/node/folders.ts'
import { shareJob } from '../../lib/queues.ts'
import { otherMachine, unlessDeleted } from '../../lib/refusal.ts'
import { runCommand, sendDue } from './commands.ts'
import type { Context } from './context.ts'
import type { Extension, SessionChange, SessionEdit, SessionHandle } from './extension.ts'
import { LiveSession } from './live-session.ts'
import {
  checkChoices,
  checkIsRetry,
  checkRequest,
  cleanUpAfter,
  sessionIdFor,
  storeNew,
  type SessionFields,
} from './new-session.ts'
import type { Preferences } from './preferences.ts'
import { isQuiet, unreadIn, viewOf, type SessionView, type Message, type Unread, type OpenWork } from './rules/state.ts'
import { settle, stop } from './rules/turns.ts'
import { Scheduler } from './scheduler.ts'
import { Spares } from './spares.ts'
import { WarmUps } from './warm-ups.ts'

const STOP_WAIT_MS = 2000

/** This machine's sessions. One is in memory only while it is in use; storage alone has the others. */
export class Lifecycle extends EventEmitter<{ changed: [SessionChange]; deleted: [id: string] }> {
  readonly preferences: Omit<Preferences, 'setTrust' | 'setControls' | 'rememberChoices'>
  readonly #context: Context
  readonly #machine: string
  readonly #maxAgents: number
  readonly #warmUps: WarmUps
  readonly #creating = new Map<string, Promise<Session>>()
  readonly #deleting = new Map<string, Promise<{ wiped: Promise<unknown> }>>()
  readonly #loading = new Map<string, Promise<LiveSession>>()
  readonly #live = new Map<string, LiveSession>()
  readonly #onUnload = new Map<string, (() => void)[]>()
  readonly #scheduler = new Scheduler(
    async (id) => sendDue(this.#context, await this.#open(id)),
    (error) => this.#context.log.error(error, 'A message that is due could not be sent yet'),
  )

  constructor(
    parts: Omit<Context, 'changed' | 'closing' | 'extensions' | 'spares'>,
    machine: string,
    maxAgents: number,
  ) {
    super()
    this.preferences = parts.preferences
    this.#machine = machine
    this.#maxAgents = maxAgents
    this.#context = {
      ...parts,
      closing: false,
      extensions: [],
      spares: new Spares(parts.runner, parts.log),
      changed: (change) => {
        if (change.session.status !== change.previous?.status) queueMicrotask(() => this.#keepToCap())
        this.#scheduler.track(change.session)
        if (change.stateChanged) this.#reviewSpare(change.session.id)
        this.emit('changed', change)
      },
    }
    this.#warmUps = new WarmUps(this.#context, {
      maxAgents,
      withAgents: () =>
        new Set([...this.#live].flatMap(([id, { agent, session }]) => (agent || session.running ? id : []))),
      isCreating: (id) => this.#creating.has(id),
    })
  }

  /** The server is stopping, so no agent is started any more. */
  get closing() {
    return this.#context.closing
  }

  /** The agents that this machine has, each with what it last said that it supports. */
  agents(): Promise<AgentInfo[]> {
    const controlsOf = (agent: string) => this.preferences.controls({ agent, cwd: '' })
    const { agents } = this.#context.runner
    return Promise.all(agents.map(async (info) => ({ ...info, controls: await controlsOf(info.name) })))
  }

  extend(extension: Extension) {
    this.#context.extensions.push(extension)
  }

  async create(request: NewSession): Promise<Session> {
    const id = sessionIdFor(request.id)
    const session = await shareJob(this.#creating, id, () => this.#findOrCreate(id, request))
    checkIsRetry(session, request)
    return session
  }

  /** Gets ready for a message that is being written to this session. */
  async warmUp(id: string) {
    await this.#warmUps.existing(await this.#open(id))
  }

  /** Gets ready for the session that this request will make. A worktree has no folder yet, so it gets nothing. */
  async warmUpNew(request: NewSession & { id: string }) {
    const id = sessionIdFor(request.id)
    const choices = await checkChoices(this.#context, request)
    await (request.worktree ? this.#warmUps.end(id) : this.#warmUps.planned({ id, ...choices }, request.trust))
  }

  /** Makes a session for a conversation that the agent already has. Its history is the caller's to log. */
  adopt(fields: SessionFields): Promise<Session> {
    return storeNew(this.#context, { ...fields, machine: this.#machine })
  }

  /** Like `get`, this does not load the session. */
  async view(id: string): Promise<SessionView> {
    return this.#live.get(id)?.view ?? viewOf(await this.#context.storage.sessions.get<OpenWork>(id))
  }

  async get(id: string): Promise<Session> {
    return (await this.view(id)).session
  }

  async list({ folder, ...query }: SessionListQuery): Promise<SessionList> {
    const { sessions } = this.#context.storage
    const folders = folder === undefined ? undefined : await namesOf(folder, await sessions.folderNames())
    const page = await sessions.list({ ...query, folders })
    return { ...page, sessions: page.sessions.map((stored) => this.#live.get(stored.id)?.session ?? stored) }
  }

  /** Use the result at once, or watch it: a session that nobody uses is unloaded. */
  open(id: string): Promise<SessionHandle> {
    return this.#open(id)
  }

  async command(id: string, command: Command, by: string) {
    return runCommand(this.#context, await this.#open(id), command, by)
  }

  /** Logs a rewind whose files are restored, and lets the extensions act on it in the same change. */
  async logRewind(edit: SessionEdit, rewind: NewEvent<'rewound'>, paths: string[]) {
    const { extensions, log } = this.#context
    const event = edit.log(rewind)
    if (event.conversation) edit.retireAgent()
    for (const extension of extensions) await extension.rewound?.(edit, event, paths).catch((error) => log.error(error))
  }

  async delete(id: string, { wait = true } = {}) {
    const live = await this.#open(id)
    const { wiped } = await shareJob(this.#deleting, id, () => this.#delete(live))
    if (wait) await wiped
  }

  /** Picks up the agents that an earlier server left, and ends any that no session claims. */
  async recover() {
    const { storage, runner, log } = this.#context
    void storage.eraser.wipe()
    const opening = (await storage.sessions.active(this.#machine)).map((id) =>
      this.#open(id).catch((error: unknown) => log.error(error, `Session ${id} could not be opened`)),
    )
    await runner.sweep(new Set((await Promise.all(opening)).flatMap((live) => live?.state.work.agent?.id ?? [])))
    await this.#warmUps.endAll()
    // Not before the sweep, which would end an agent that was started meanwhile.
    this.#scheduler.start()
  }

  /** The sessions that are in memory. */
  inUse(): SessionView[] {
    return [...this.#live.values()].map(({ view }) => view)
  }

  /** The sessions whose agents have work in hand. */
  busy(): Session[] {
    return this.inUse().flatMap(({ session, hasAgent, quiet }) => (hasAgent && !quiet ? session : []))
  }

  /** Ends every turn and every agent, for good: the server is about to close. */
  async stopAgents() {
    this.#context.closing = true
    this.#scheduler.stop()
    const stopping = [...this.#live.values()].map(async (live) => {
      await live.change(stop).catch((error: unknown) => this.#context.log.error(error, 'A stop could not be stored'))
      // Else the agent's last words are only in its own record, and are later logged after the end of their turn.
      await live.until(() => !live.state.work.stopping, STOP_WAIT_MS)
      await live.releaseAgent()
    })
    await Promise.all([...stopping, this.#warmUps.endAll()])
  }

  /** Idle agents exit. Busy ones go on, for the next server to find. */
  async close() {
    this.#context.closing = true
    this.#scheduler.stop()
    const closing = [...this.#live.values()].map(async (live) => {
      await live.close()
      this.#unload(live.session.id)
    })
    await Promise.all([...closing, this.#warmUps.endAll()])
    for (const extension of this.#context.extensions) await extension.closed?.()
  }

  async #open(id: string) {
    return this.#live.get(id) ?? shareJob(this.#loading, id, () => this.#load(id))
  }

  async #delete(live: LiveSession) {
    const { session } = live
    await live.delete()
    await this.#warmUps.end(session.id)
    this.#unload(session.id)
    this.#scheduler.track({ id: session.id })
    this.emit('deleted', session.id)
    const wiped = this.#context.storage.eraser.wipe()
    await cleanUpAfter(this.#context, session)
    return { wiped }
  }

  async #findOrCreate(id: string, request: NewSession) {
    // The clean-up after a session or a warm-up with this id would take the new one's files.
    await Promise.allSettled([this.#deleting.get(id), this.#warmUps.settled(id)])
    const existing = await this.get(id).catch(unlessDeleted)
    if (existing) return existing
    await this.#context.storage.eraser.checkFree(id)
    const choices = await checkRequest(this.#context, request)
    return storeNew(this.#context, { id, machine: this.#machine, ...choices }, request)
  }

  async #unreadMessage(session: string, { id, pos }: Unread): Promise<Message> {
    const { log } = this.#context.storage
    const logged = await log.event(session, pos)
    // On a damaged page, it reads as a notice.
    const isMessage = logged?.type === 'message_queued' || logged?.type === 'user_message'
    const event = isMessage ? ((await log.whole(session, logged)) as typeof logged) : undefined
    const message = { id, text: event?.text ?? '', attachments: event?.attachments, by: event?.by }
    return event && !event.full ? message : { ...message, text: `${message.text}\n[The rest is missing.]`, cut: true }
  }

  async #load(id: string) {
    const { session, work } = await this.#context.storage.sessions.get<OpenWork>(id)
    if (session.machine !== this.#machine) throw otherMachine(session)
    const messages = new Map<string, Message>()
    for (const unread of unreadIn(work)) messages.set(unread.id, await this.#unreadMessage(id, unread))
    const live = new LiveSession(this.#context, { session, work, messages, drafts: [] }, () => this.#unload(id))
    this.#live.set(id, live)
    this.#scheduler.track(session)
    const cleanUps = this.#context.extensions.flatMap((extension) => extension.loaded?.(live) ?? [])
    this.#onUnload.set(id, cleanUps)
    live.syncHeldPrompt()
    if ([...messages.values()].some(({ cut }) => cut))
      live.change(settle).catch((error) => this.#context.log.error(error))
    return live
  }

  #unload(id: string) {
    for (const end of this.#onUnload.get(id) ?? []) end()
    this.#onUnload.delete(id)
    this.#live.delete(id)
    this.#context.storage.log.release(id)
  }

  #reviewSpare(id: string) {
    const live = this.#context.spares.has(id) && this.#live.get(id)
    if (live)
      this.#warmUps
        .review(live)
        .catch(unlessDeleted)
        .catch((error: unknown) => this.#context.log.error(error))
  }

  /** Only spares and idle agents make way, so the cap never stops work. */
  #keepToCap() {
    this.#warmUps.keepToCap()
    const running = [...this.#live.values()].filter(({ agent }) => agent && !agent.leaving)
    if (running.length <= this.#maxAgents) return
    const idle = running.filter(({ state }) => isQuiet(state))
    idle.sort((a, b) => a.session.updatedAt - b.session.updatedAt)
    for (const { agent } of idle.slice(0, running.length - this.#maxAgents)) agent?.end('release')
  }
}
