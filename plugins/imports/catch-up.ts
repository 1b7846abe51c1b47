import { Readable } from 'node:stream'
import type { SessionEdit, SessionHandle } from '../session-lifecycle/index.ts'
import type { LogReader, Storage } from '../transcript-storage/index.ts'
import type { AttachedProcess, Batch, ExternalSessions, PastEvent } from '../../schemas/external-sessions.ts'
import { isPrompt } from '../../lib/turns.ts'
import { applyPast, endExternalTurn, externalTurn, yieldToTerminal } from './past-rules.ts'

// An agent's record can hold more of a turn that ran here than the log does: what it did just before a crash, and what
// it wrote afterwards to tidy up. That belongs to a turn which has ended, and must not be taken for a new one.

/** The log shortens a long message, and an adapter may add to its end. */
const COMPARED_LENGTH = 200

interface OwnTurn {
  from: number
  to: number
  failed: boolean
  messages: { start: string; pos: number }[]
}

/** The turns that ran here at the log's end, the newest first, back to a time. The newest is always included. */
async function ownTurnsSince(log: LogReader, id: string, head: number, since: number) {
  const turns: OwnTurn[] = []
  for await (const event of log.events(id, { from: head, to: 1, backwards: true })) {
    const turn = turns.at(-1)
    if (event.type === 'turn_end') {
      if (event.at !== undefined) break
      turns.push({ from: event.ts, to: event.ts, failed: event.reason !== 'done', messages: [] })
      if (event.ts < since) break
    } else if (turn && event.type === 'turn_start') turn.from = event.ts
    else if (turn && event.type === 'user_message')
      turn.messages.push({ start: event.text.trim().slice(0, COMPARED_LENGTH), pos: event.pos })
  }
  return turns
}

const during = (turns: OwnTurn[], { at = Infinity }: PastEvent) =>
  turns.filter(({ from, to }) => from <= at && at <= to)

/** Where the log has this message already, if the agent died before it could tell its key. */
function positionOf(turns: OwnTurn[], event: PastEvent) {
  if (event.type !== 'user_message') return undefined
  const messages = during(turns, event).flatMap((turn) => turn.messages)
  return messages.find(({ start }) => event.text.trim().startsWith(start))?.pos
}

/** An agent can outlast the recorded end of its turn by a moment, so all that follows a failed turn counts. */
const isLeftover = (turns: OwnTurn[], event: PastEvent) => !!turns[0]?.failed || during(turns, event).length > 0

/** How far each session's record has been read, and under which of the agent's ids. It only saves reading again. */
export const bookmarksIn = (storage: Storage) =>
  storage.keyValues<{ agentSessionId: string; value: unknown }>('bookmarks')

/** Of all holders, those that have this session open and are not its own agent. */
export function othersAmong(holders: AttachedProcess[], agentSessionId: string | undefined, hasAgent: boolean) {
  const all = holders.filter((holder) => holder.agentSessionId === agentSessionId)
  const own = hasAgent && all.find(({ embedded }) => embedded)
  return all.filter((holder) => holder !== own)
}

export async function othersOf(external: ExternalSessions, live: SessionHandle) {
  // An agent that exits meanwhile may still be listed.
  const hadAgent = live.view.hasAgent
  const holders = (await external.holders?.()) ?? []
  return othersAmong(holders, live.session.agentSessionId, hadAgent || live.view.hasAgent)
}

/** The event with its files stored as attachments. */
async function withAttachments(live: SessionHandle, event: PastEvent) {
  if (!('files' in event) || !event.files) return event
  const { files, ...rest } = event
  return { ...rest, attachments: await live.attach(files) }
}

/** Logs what the log lacks of a batch. Returns whether that included a new turn. */
async function logBatch({ log }: Storage, live: SessionHandle, edit: SessionEdit, { events, progress }: Batch) {
  const { id, head, importing } = edit.session
  const keys = events.map(({ key }) => key)
  const known = await log.known(id, keys)
  const fresh = events.filter(({ key }) => !known.has(key) && known.add(key))
  const since = fresh.reduce((earliest, { at = earliest }) => Math.min(earliest, at), Infinity)
  const mayBeOwn = fresh.length > 0 && importing === undefined && !externalTurn(edit.view)
  let own = mayBeOwn ? await ownTurnsSince(log, id, head, since) : []
  let hadTurn = false
  for (const event of await Promise.all(fresh.map((each) => withAttachments(live, each)))) {
    const loggedAt = positionOf(own, event)
    if (loggedAt) edit.remember(event.key, loggedAt)
    else applyPast(edit, event, isLeftover(own, event))
    if (!externalTurn(edit.view)) continue
    own = []
    hadTurn ||= isPrompt(event)
  }
  if (importing !== undefined && progress) edit.session.importing = Math.min(99, Math.floor(progress * 100))
  return hadTurn
}

/** Brings a session's log, and what it says of a terminal, up to date. For one session, one call at a time. */
export async function catchUp(storage: Storage, external: ExternalSessions, live: SessionHandle) {
  const { id, cwd, importing, agentSessionId = live.view.forkOf } = live.session
  if (agentSessionId === undefined) return
  const others = await othersOf(external, live)
  const inTerminal = others.length > 0
  if (inTerminal && !live.session.openInTerminal) await live.change(yieldToTerminal)
  if (inTerminal && live.view.quiet) await live.releaseAgent()

  if (!live.session.running) {
    const bookmarks = bookmarksIn(storage)
    const saved = await bookmarks.get(id)
    const from = saved?.agentSessionId === agentSessionId ? saved.value : undefined
    const { openInTerminal } = live.session
    let value: unknown
    // The next batch is read while this one waits for the disk.
    const batches = Readable.from(external.read({ agentSessionId, cwd, openInTerminal }, from), { highWaterMark: 1 })
    for await (const batch of batches as AsyncIterable<Batch>) {
      // During a turn of our own, the agent tells the same things itself. After a rewind, this record is abandoned.
      const hadTurn = await live.change((edit) => {
        const isCurrent = (edit.session.agentSessionId ?? edit.view.forkOf) === agentSessionId
        return isCurrent && !edit.session.running ? logBatch(storage, live, edit, batch) : undefined
      })
      if (hadTurn === undefined) return
      // An agent that has not seen these turns would branch the conversation.
      if (hadTurn) await live.releaseAgent()
      value = batch.bookmark
    }
    // As a change, so that it cannot follow the session's deletion.
    if (value !== undefined) await live.change(() => bookmarks.set(id, { agentSessionId, value }))
  }

  const waits = others.some(({ waiting }) => waiting) || undefined
  if (waits !== live.session.waitsInTerminal) await live.change((edit) => void (edit.session.waitsInTerminal = waits))

  if (importing === undefined && (inTerminal || !(live.session.openInTerminal || externalTurn(live.view)))) return
  await live.change((edit) => {
    edit.session.importing = undefined
    if (inTerminal) return
    edit.session.openInTerminal = undefined
    endExternalTurn(edit)
  })
}
