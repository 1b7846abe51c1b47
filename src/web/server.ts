import type { Signal } from '@preact/signals'
import { labelOf, wordsOf } from '../../lib/display/commands.ts'
import {
  Client,
  type Device,
  type NewSession,
  type Outgoing,
  type Paired,
  type RecentFolders,
  type ServerInfo,
  type Session,
  type SessionWatcher,
} from '../client/index.ts'
import { countUnsent } from '../client/outbox-rules.ts'
import { forgetReading } from './chat/remembered.ts'
import { Draft } from './composer/draft.ts'
import { HOME } from './location.ts'
import { database } from './offline/database.ts'
import { KeyValueStore } from './offline/key-value-store.ts'
import { viewOf } from './ui/store.ts'

export type TaskChoices = Partial<Omit<NewSession, 'id' | 'text' | 'title'>>

/** One paired server, and all that this device keeps about it. Screens get it as a prop. */
export class Server {
  readonly url: string
  readonly device: Device
  readonly client: Client
  readonly sessions: SessionWatcher
  readonly info: Signal<ServerInfo | undefined>
  /** Newest first, each with what was last chosen for it. */
  readonly recentFolders: Signal<RecentFolders['folders']>
  /** What has been chosen for the next session, until it is sent. */
  readonly taskChoices: Signal<TaskChoices>
  readonly #stored: KeyValueStore
  readonly #drafts = new Map<string, Draft>()

  static saved(url: string) {
    const paired = new KeyValueStore(url).get<Paired>('paired')
    return paired && new Server(url, paired)
  }

  constructor(url: string, paired: Paired) {
    this.url = url
    this.device = paired.device
    this.#stored = new KeyValueStore(url)
    this.#stored.set('paired', paired)
    this.info = this.#stored.signal<ServerInfo | undefined>('info', undefined)
    this.recentFolders = this.#stored.signal<RecentFolders['folders']>('recentFolders', [])
    this.taskChoices = this.#stored.signal<TaskChoices>('taskChoices', {}, (choices) => {
      // A mode that never asks is chosen each time.
      const modes = this.agent(choices.agent ?? '')?.controls.modes
      const mode = modes?.find(({ id, asks }) => asks && id === choices.mode)?.id
      return { ...choices, mode }
    })
    // About once a frame. Animation frames themselves stop in a hidden tab, whose title must stay current.
    const schedule = (run: () => void) => setTimeout(run, 16)
    this.client = new Client({ url, token: paired.token, store: database, namespace: url, schedule })
    this.sessions = this.client.watchSessions({ withInbox: true })
  }

  /** The link to one of this server's screens. */
  link(path: string) {
    return this.url === HOME || path === '/' ? `#${path}` : `#/@${encodeURIComponent(this.url)}${path}`
  }

  async refreshInfo() {
    const [info, { folders }] = await Promise.all([this.client.server(), this.client.recentFolders()])
    this.recentFolders.value = folders
    this.info.value = info
    return info
  }

  session(id: string) {
    return viewOf(this.sessions).sessions.find((session) => session.id === id)
  }

  agent(name: string) {
    return this.info.value?.agents.find((agent) => agent.name === name)
  }

  agentLabel(name: string) {
    return this.agent(name)?.label ?? name
  }

  /** What is being written to a session. Any screen may add to it. */
  draft(sessionId: string) {
    const draft = this.#drafts.get(sessionId) ?? new Draft(this.#stored, this.url, sessionId)
    this.#drafts.set(sessionId, draft)
    return draft
  }

  /** What is being written in New session. */
  get taskDraft() {
    return this.draft('new')
  }

  /** By folder, the base and the set-up command that were last sent from this device. */
  get lastWorktrees() {
    return this.#stored.get<Record<string, Pick<NewSession, 'base' | 'setup'>>>('lastWorktrees') ?? {}
  }

  /** Sends the task's draft, and returns the session's id. The choices are kept here too, for the next task offline. */
  startTask(request: Omit<NewSession, 'id'>, recentFolders = this.recentFolders) {
    const { cwd: path, machine, agent, mode, model, effort, worktree, base, setup } = request
    const draft = this.taskDraft
    const { id } = this.client.startTask({ ...request, text: draft.text.value.trim() }, draft.files.value)
    draft.clear()
    this.taskChoices.value = { machine }
    const others = recentFolders.value.filter((each) => each.path !== path)
    recentFolders.value = [{ path, agent, mode, model, effort, worktree }, ...others]
    if (worktree) this.#stored.set('lastWorktrees', { ...this.lastWorktrees, [path]: { base, setup } })
    return id
  }

  /** The new sessions that wait in the outbox or were refused, newest first. */
  waitingTasks() {
    return viewOf(this.client)
      .outbox.filter(({ creates, cancelling }) => creates && !cancelling)
      .toReversed()
  }

  /** Fetches a session's attachments, as files for a draft. */
  asUploads(sessionId: string, attachments: { blob: string; name?: string }[] = []) {
    return Promise.all(
      attachments.map(async ({ blob, name }) => ({ ...(await this.client.blob(sessionId, blob)), name })),
    )
  }

  /** Takes a refused command out of the outbox, and puts what was written in it back in the message box. */
  async moveToDraft({ id, sessionId, command, files, creates }: Outgoing) {
    const stored = command.type === 'send' && command.attachments
    if (stored) {
      files = [...(await this.asUploads(sessionId, stored)), ...files]
      // A second tap may have moved it meanwhile.
      if (!viewOf(this.client).refused.some((entry) => entry.id === id)) return
    }
    const draft = creates ? this.taskDraft : this.draft(sessionId)
    if (creates) {
      const { id: _, ...choices } = creates
      this.taskChoices.value = choices
    }
    draft.append(wordsOf(command))
    draft.attach(files)
    void this.client.discard(id)
  }

  /** How many of a session's messages the server does not have. */
  unsent(id: string) {
    return countUnsent(viewOf(this.client).outbox, id)
  }

  /** The changes to a session's settings that the server has not acknowledged, in words. */
  waitingChanges({ id, agent }: Session) {
    const changes = viewOf(this.client).outbox.filter(
      ({ sessionId, command }) => sessionId === id && command.type === 'configure',
    )
    return changes.map(({ command }) => labelOf(command, this.agent(agent)?.controls)).join(', ')
  }

  async deleteSession(id: string, wait = true) {
    const pending = await this.client.deleteSession(id, { wait })
    this.draft(id).clear()
    forgetReading(this.url, id)
    return pending
  }

  /** Once the token is dead, removes all but the outbox, whose messages exist nowhere else. */
  async forget() {
    await this.client.close()
    this.#stored.wipe()
    const keys = await database.keys(`${this.url} `)
    await Promise.all(keys.filter((key) => !key.startsWith(`${this.url} outbox/`)).map((key) => database.delete(key)))
  }
}

/** What a route gives its screen. */
export interface ScreenProps {
  server: Server
  /** The `:id` of the route, if it has one. */
  id: string
  query: URLSearchParams
}
