import { Readable } from 'node:stream'
import {
  type Change,
  type Context,
  storeFiles,
  type Files,
  type LiveSession,
  isQuiet,
  isRunning,
} from '../session-lifecycle/index.ts'
import type { KeyValueStore } from '../transcript-storage/index.ts'
import type { Batch, AttachedProcess, ExternalSessions, PastEvent } from './external-sessions.ts'
import { isLeftover, isRepeat, ownTurnsSince } from './own-turns.ts'
import { applyPast, beginsTurn, endOutsideTurn, yieldToTerminal } from './past-rules.ts'

/** Holds for one of the agent's ids. It only saves work: reading again from the start would add nothing. */
export interface Bookmark {
  agentSessionId: string
  value: unknown
}

/** Of all holders, those that have this session open and are not its own agent. */
export function othersAmong(holders: AttachedProcess[], agentSessionId: string | undefined, hasAgent: boolean) {
  const all = holders.filter((holder) => holder.agentSessionId === agentSessionId)
  const own = hasAgent && all.find(({ embedded }) => embedded)
  return all.filter((holder) => holder !== own)
}

export async function othersOf(outside: ExternalSessions, live: LiveSession) {
  // An agent that exits meanwhile may still be listed.
  const hadAgent = !!live.state.work.agent
  const holders = (await outside.holders?.()) ?? []
  const { session, work } = live.state
  return othersAmong(holders, session.agentSessionId, hadAgent || !!work.agent)
}

export async function releaseAgent({ agent }: LiveSession) {
  agent?.end('release')
  await agent?.finished
}

const hasFiles = (event: PastEvent): event is PastEvent & { files: NonNullable<Files> } =>
  'files' in event && !!event.files

/** Returns whether the batch had a turn that the log lacked. */
async function store(context: Context, change: Change, { events, progress }: Batch) {
  const { session, work } = change.before
  const known = await context.storage.log.known(
    session.id,
    events.map(({ key }) => key),
  )
  const fresh = events.filter(({ key }) => !known.has(key) && known.add(key))
  const since = fresh.reduce((earliest, { at = earliest }) => Math.min(earliest, at), Infinity)
  const mayBeOwn = fresh.length > 0 && session.importing === undefined && !work.outsideTurn
  let own = mayBeOwn ? await ownTurnsSince(context.storage.log, session.id, session.head, since) : []
  let hadTurn = false
  const stored = await Promise.all(fresh.filter(hasFiles).map((event) => storeFiles(context, session, event)))
  for (const past of fresh) {
    const event = hasFiles(past) ? (stored.shift() as unknown as PastEvent) : past
    if (isRepeat(own, event)) change.keys.add(event.key)
    else applyPast(change, event, isLeftover(own, event))
    if (!change.work.outsideTurn) continue
    own = []
    hadTurn ||= beginsTurn(event)
  }
  if (session.importing !== undefined && progress) change.session.importing = Math.min(99, Math.floor(progress * 100))
  return hadTurn
}

/** Brings a session's log, and its word on who has it open, up to date. For one session, one call at a time. */
export async function catchUp(
  context: Context,
  bookmarks: KeyValueStore<Bookmark>,
  outside: ExternalSessions,
  live: LiveSession,
) {
  const { id, cwd, importing, agentSessionId = live.state.work.forkOf } = live.state.session
  if (agentSessionId === undefined) return
  const held = (await othersOf(outside, live)).length > 0
  if (held && !live.state.session.openInTerminal) await live.change(yieldToTerminal)
  if (held && isQuiet(live.state)) await releaseAgent(live)

  if (!isRunning(live.state.work)) {
    const saved = await bookmarks.get(id)
    const from = saved?.agentSessionId === agentSessionId ? saved.value : undefined
    const { openInTerminal } = live.state.session
    let value: unknown
    // The next batch is read while this one waits for the disk.
    const batches = Readable.from(outside.read({ agentSessionId, cwd, openInTerminal }, from), { highWaterMark: 1 })
    for await (const batch of batches as AsyncIterable<Batch>) {
      // During a turn of our own, the agent tells the same things itself, in their true place.
      const news = await live.change((change) =>
        isRunning(change.before.work) ? undefined : store(context, change, batch),
      )
      if (news === undefined) return
      // An agent that has not seen these turns would branch the conversation.
      if (news) await releaseAgent(live)
      value = batch.bookmark
    }
    // As a change, so that it cannot follow the session's deletion.
    if (value !== undefined) await live.change(() => bookmarks.set(id, { agentSessionId, value }))
  }

  const { session, work } = live.state
  if (importing === undefined && (held || !(session.openInTerminal || work.outsideTurn))) return
  await live.change((change) => {
    change.session.importing = undefined
    if (held) return
    change.session.openInTerminal = undefined
    endOutsideTurn(change)
  })
}
