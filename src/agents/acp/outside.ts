import { once } from 'node:events'
import { PassThrough } from 'node:stream'
import type { ContentChunk, SessionInfo, SessionUpdate } from '@agentclientprotocol/sdk'
import type { Batch, Listed, OpenExternalSessions, PastEvent } from '../../../schemas/external-sessions.ts'
import { Refusal } from '../../../lib/refusal.ts'
import { NOT_ANSWERED } from '../elicitation.ts'
import type { AgentFailure } from '../failure.ts'
import type { Without } from '../../../schemas/shapes.ts'
import { CANCELLED } from './approvals.ts'
import type { AcpOptions } from './definition.ts'
import { homeOf, launch, settingsIn, type Launch, type Program } from './program.ts'
import { filesOf, textOf } from './content.ts'
import { Translator } from './translate.ts'

/** Turns the updates that `session/load` replays into past events. The same replay gives the same ids and keys. */
class History {
  readonly #translator: Translator
  readonly #add: (event: Without<PastEvent, 'key'>) => void
  #message?: { messageId: ContentChunk['messageId']; text: string; files: ReturnType<typeof filesOf> }

  constructor(cwd: string, add: (event: PastEvent) => void) {
    let count = 0
    this.#add = (event) => add({ ...event, key: `acp:${++count}` })
    this.#translator = new Translator({ cwd, prefix: 'past', past: true }, (event) => {
      if (event.type !== 'text_delta') this.#add(event)
    })
  }

  read(update: SessionUpdate) {
    if (update.sessionUpdate === 'user_message_chunk') return this.#addToMessage(update)
    this.#endMessage()
    this.#translator.read(update)
  }

  end() {
    this.#endMessage()
    this.#translator.endTurn()
  }

  #addToMessage({ content, messageId }: ContentChunk) {
    // Without ids, each text is a message of its own: two follow each other when a turn has failed.
    const isNew = messageId ? messageId !== this.#message?.messageId : content.type === 'text' && this.#message?.text
    if (isNew || !this.#message) this.end()
    // Agents mark what they added to the user's words as meant for the model alone.
    if (content.annotations?.audience?.includes('user') === false) return
    const message = (this.#message ??= { messageId, text: '', files: [] })
    const text = content.type === 'resource' ? content.resource.uri : textOf(content)
    message.text += message.text && text && content.type !== 'text' ? `\n${text}` : text
    message.files.push(...filesOf(content))
  }

  #endMessage() {
    if (!this.#message) return
    const { text, files } = this.#message
    this.#message = undefined
    this.#add({ type: 'user_message', id: this.#translator.newId(), text, files: files.length > 0 ? files : undefined })
  }
}

const BATCH_CHARACTERS = 128 * 1024
export const MAX_LISTED = 10_000

const listed = ({ sessionId, cwd, title, updatedAt }: SessionInfo): Listed => ({
  agentSessionId: sessionId,
  updatedAt: Date.parse(updatedAt ?? '') || 0,
  describe: async () => ({ cwd, title: title ?? '' }),
})

/** An ACP agent's sessions are known only to the agent, so it is started for each question and ended after it. */
const open: OpenExternalSessions<AcpOptions> = (env, options) => {
  const { label, resume } = options
  let listing: Promise<Listed[]> | undefined

  async function withAgent<Result>(how: Partial<Launch>, use: (program: Program) => Promise<Result>) {
    let program: Program | undefined
    try {
      const idle = { room: async () => {}, update() {}, ask: async () => CANCELLED, elicit: async () => NOT_ANSWERED }
      program = await launch(options, { cwd: homeOf(env), env, trusted: false, ...idle, ...how })
      const { agentCapabilities: can } = await program.initialize()
      if (!can?.sessionCapabilities?.list || !can.loadSession) {
        throw new Refusal(400, 'no_imports', `${label} cannot list its sessions and replay them.`)
      }
      return await use(program)
    } catch (error) {
      if (error instanceof Refusal) throw error
      const { code, text } = program ? await program.explain(error) : (error as AgentFailure).exit
      throw new Refusal(502, code, text)
    } finally {
      void program?.close()
    }
  }

  async function list(program: Program) {
    const sessions = new Map<string, Listed>()
    for (let cursor: string | undefined; ;) {
      const page = await program.inTime(program.agent.request('session/list', { cursor }))
      const before = sessions.size
      for (const session of page.sessions) sessions.set(session.sessionId, listed(session))
      const stuck = page.nextCursor === cursor && sessions.size === before
      if (!page.nextCursor || stuck || sessions.size >= MAX_LISTED) return [...sessions.values()]
      cursor = page.nextCursor
    }
  }

  return {
    list: () => (listing ??= withAgent({}, list).finally(() => (listing = undefined))),

    async *read({ agentSessionId: sessionId, cwd }) {
      const batches = new PassThrough({ objectMode: true, highWaterMark: 1 })
      let events: PastEvent[] = []
      let size = 0
      const history = new History(cwd, (event) => {
        events.push(event)
        size += JSON.stringify(event).length
        if (size < BATCH_CHARACTERS) return
        batches.write({ events })
        ;[events, size] = [[], 0]
      })
      const how: Partial<Launch> = {
        update: (said) => said.sessionId === sessionId && history.read(said.update),
        async room() {
          if (batches.writableNeedDrain) await once(batches, 'drain')
        },
      }
      withAgent(how, async (program) => {
        // Also when the reader leaves early.
        batches.once('close', () => void program.close())
        // Reading a history must not run what its folder's settings say.
        await program.load({ sessionId, cwd: settingsIn(cwd, options, env) ? homeOf(env) : cwd })
        program.connection.close()
        history.end()
        batches.end({ events, progress: 1 })
      }).catch((error: Error) => batches.destroy(error))
      yield* batches as AsyncIterable<Batch>
    },

    resumeCommand: resume && ((id) => ({ argv: [...resume, id] })),
  }
}

export default open
