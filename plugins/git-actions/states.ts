// Reads branches' states. A worktree's is summed up in its session, so that listing sessions runs no git.
import type { FastifyInstance } from 'fastify'
import pLimit from 'p-limit'
import type { GitQuery, GitState } from '../../schemas/git.ts'
import type { Session } from '../../schemas/session.ts'
import { draftMessage } from '../../lib/draft-message.ts'
import { nextStep } from '../../lib/next-step.ts'
import {
  defaultBase,
  fingerprintOfChanges,
  readForge,
  readState,
  type GitFolder,
} from '../../lib/node/git-actions/index.ts'
import { unlessDeleted } from '../../lib/refusal.ts'
import { firstLine } from '../../lib/text.ts'
import { parseEntry, type KeyValueStore } from '../transcript-storage/index.ts'
import { recordOf } from './record.ts'

const DRAFT_FROM_BYTES = 512 * 1024
/** Running checks are asked about this often, for an hour. */
const POLL = { ms: 30_000, times: 120 }

export class States {
  readonly #app: FastifyInstance
  readonly #env: NodeJS.ProcessEnv
  readonly #background = pLimit(2)
  readonly #closing = new AbortController()
  readonly #polls = new Map<string, NodeJS.Timeout>()
  /** The ids of the sessions whose checks are being followed, so that the next start goes on with them. */
  readonly #followed: KeyValueStore<true>
  /** Each session's newest read, so that a slow earlier one cannot replace its summary. */
  readonly #newest = new Map<string, object>()

  constructor(app: FastifyInstance, env: NodeJS.ProcessEnv, followed: KeyValueStore<true>) {
    this.#app = app
    this.#followed = followed
    this.#env = env
  }

  async folderOf(session: Session, base?: string): Promise<GitFolder> {
    const { cwd: path } = session
    const env = this.#env
    const task = await this.#app.worktrees.taskOf(session)
    const trusted = task?.trusted ?? (await this.#app.lifecycle.preferences.trusts(session)) ?? false
    return { path, env, trusted, secrets: task?.secrets, base: base ?? task?.base ?? (await defaultBase(path, env)) }
  }

  async read(session: Session, query: GitQuery): Promise<GitState> {
    const state = await this.#read(session, query)
    const view = await this.#app.lifecycle.view(session.id)
    const { pending, last } = recordOf(view)
    if (pending) state.running = pending.action.action
    else if (last?.failure && last.head === state.head && last.at >= view.session.updatedAt) {
      const { statusCode: _, ...failure } = last.failure
      state.failure = failure
    }
    if (query.draft) state.draft = await this.draft(session)
    return state
  }

  /** Brings a worktree's summary up to date, in the background. */
  refresh(id: string, polls = 0) {
    this.#background(async () => {
      if (this.#closing.signal.aborted) return
      const session = await this.#app.lifecycle.get(id)
      if (session.branch && !(polls > 0 && session.archived)) await this.#read(session, {}, polls)
    }).catch((error: unknown) => this.#app.log.debug(error))
  }

  /** Goes on with checks that an earlier server was following. */
  async follow(id: string) {
    const session = await this.#app.lifecycle.get(id).catch(unlessDeleted)
    if (session?.git?.step === 'wait' && !session.archived) this.refresh(id, 1)
    else await this.#followed.delete(id)
  }

  /** After a commit, the title is used up: the subject is then what was asked for next. */
  async draft({ id, head, title }: Session) {
    const entries = head > 0 ? await this.#app.storage.log.read(id, { from: head, to: 1, bytes: DRAFT_FROM_BYTES }) : []
    const events = entries
      .map(parseEntry)
      .filter(({ parent }) => !parent)
      .reverse()
    const committed = events.findLastIndex(
      (event) => event.type === 'notice' && event.code === 'git_action' && event.values?.action === 'commit',
    )
    const rewound = events.findLastIndex(({ type }) => type === 'rewound')
    const since = events.slice(Math.max(committed, rewound) + 1)
    const asked = committed >= 0 && since.find((event) => event.type === 'user_message')
    const replies = since.flatMap((event) => (event.type === 'assistant_text' ? event.text : []))
    return draftMessage(asked ? firstLine(asked.text) : title, replies)
  }

  forget(id: string) {
    clearTimeout(this.#polls.get(id))
    this.#polls.delete(id)
  }

  close() {
    this.#closing.abort()
    for (const id of this.#polls.keys()) this.forget(id)
  }

  async #read(session: Session, { local, logs }: GitQuery, polls = 0) {
    const { id } = session
    const read = {}
    if (!local) this.#newest.set(id, read)
    try {
      const folder = await this.folderOf(session)
      const state = await readState(folder)
      const { leftOut } = recordOf(await this.#app.lifecycle.view(id))
      if (state.uncommitted > 0 && leftOut && leftOut === (await fingerprintOfChanges(folder))) state.leftOut = true
      if (local) return state
      if (state.pushed) Object.assign(state, await readForge(folder, { logs, signal: this.#closing.signal }))
      // Sessions without a worktree share their folder, so its state says little about any one of them.
      if (session.branch && this.#newest.get(id) === read) await this.#sumUp(id, state, polls)
      return state
    } finally {
      if (this.#newest.get(id) === read) this.#newest.delete(id)
    }
  }

  async #sumUp(id: string, state: GitState, polls: number) {
    const { lifecycle, log } = this.#app
    if (this.#closing.signal.aborted) return
    const summary = { step: nextStep(state), pullRequest: state.pullRequest?.number }
    this.forget(id)
    // Checks can be slow to appear after a push.
    const early = summary.step === 'merge' && state.pullRequest?.checks.length === 0 && polls < 4
    if ((summary.step === 'wait' || early) && polls < POLL.times)
      this.#polls.set(id, setTimeout(() => (this.forget(id), this.refresh(id, polls + 1)), POLL.ms).unref())
    if (JSON.stringify((await lifecycle.get(id)).git) === JSON.stringify(summary)) return
    const live = await lifecycle.open(id)
    // A full disk is no reason to withhold the state.
    await Promise.all([
      summary.step === 'wait' ? this.#followed.set(id, true) : this.#followed.delete(id),
      live.change((edit) => void (edit.session.git = summary)),
    ]).catch((error: unknown) => log.debug(error))
  }
}
