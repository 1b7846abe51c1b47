// Chooses the events of a folded page: whole turns without their steps. A reader pages through long turns with it, and
// fetches the steps of only those that they open.
import { addressesUser, isNotable, saysRefused } from '../../lib/turns.ts'
import type { LoggedEvent } from '../../schemas/events.ts'
import type { Skipped } from '../../schemas/outline.ts'
import type { VisibleLog } from '../shares/index.ts'
import { parseEntry } from '../transcript-storage/index.ts'

const READ_BYTES = 96 * 1024
/** Once so much of the log has been read, the page ends with the turn at hand. */
const ENOUGH_BYTES = 2 * 1024 * 1024
/** A longer turn is taken in parts, which bounds memory. */
const MOST_EVENTS = 50_000

/** What is remembered of an event while its turn is read. */
interface Stub extends Pick<LoggedEvent, 'type' | 'pos' | 'parent'> {
  bytes: number
  id?: string
  tool?: string
  failed?: boolean
  /** The calls, blocks and requests that must be sent because of it. */
  keeps?: (string | undefined)[]
  kept?: boolean
}

function keptBy(event: LoggedEvent) {
  if (event.type === 'retracted') return event.ids
  if (event.type === 'approval_request') return isNotable(event, event.stamp?.outcome) ? [event.id, event.callId] : []
  if (event.type !== 'tool_call' && event.type !== 'tool_result') return undefined
  // Each of these changes one entry of the to-do list, so the list needs them all.
  const changesTodos = event.name === 'TaskCreate' || event.name === 'TaskUpdate'
  const refused = event.type === 'tool_result' && saysRefused(event)
  return changesTodos || refused || addressesUser(event.name) ? [event.id] : undefined
}

const stubOf = (event: LoggedEvent, bytes: number): Stub => ({
  type: event.type,
  pos: event.pos,
  parent: event.parent,
  bytes,
  id: 'id' in event ? event.id : undefined,
  tool: event.type === 'tool_call' ? event.name : undefined,
  failed: event.type === 'tool_result' && event.isError,
  keeps: keptBy(event),
})

const isStep = ({ type, parent }: Stub) => type === 'tool_call' && parent === undefined

/** Sets `kept` on a turn's events, which are in log order. */
function markKept(turn: Stub[]) {
  const idsOf = (wanted: Stub['type']) => new Set(turn.flatMap(({ type, id }) => (type === wanted ? [id] : [])))
  const [calls, requests] = [idsOf('tool_call'), idsOf('approval_request')]
  const needed = new Set(turn.flatMap(({ keeps = [] }) => keeps))
  needed.add(turn.findLast((stub) => isStep(stub) && stub.tool === 'TodoWrite')?.id)
  const hasSteps = turn.some(isStep)
  const lastText = turn.findLast(({ type, parent }) => type === 'assistant_text' && parent === undefined)?.pos ?? 0
  const answerAfter = turn.findLast((stub) => isStep(stub) && stub.pos < lastText)?.pos ?? 0

  function stays({ type, pos, id, parent }: Stub) {
    if (!hasSteps || (id !== undefined && needed.has(id))) return true
    if (type === 'approval_request') return false
    if (type === 'approval_resolved') return !requests.has(id)
    if (type === 'notice') return true
    // Background work for an earlier turn shows there, where no gap would say that some of it is missing.
    if (parent !== undefined) return !calls.has(parent)
    if (type === 'assistant_text') return pos > answerAfter
    return type !== 'tool_call' && type !== 'tool_result' && type !== 'thinking'
  }
  for (const stub of turn) stub.kept = stays(stub)
}

/** The turns from `from` towards `to`. They and their events come in the order of reading. */
async function* readTurns(log: VisibleLog, id: string, from: number, to: number) {
  const backwards = to < from
  let turn: Stub[] = []
  for await (const entries of log.scan(id, { from, to, backwards, bytes: READ_BYTES })) {
    for (const entry of entries) {
      const stub = stubOf(parseEntry(entry), entry.length)
      const crosses = (backwards ? stub : turn.at(-1))?.type === 'turn_end'
      if ((crosses && turn.length > 0) || turn.length === MOST_EVENTS) {
        yield turn
        turn = []
      }
      turn.push(stub)
    }
  }
  yield turn
}

/**
 * About `bytes` of events, read from `from` towards `to`, as ascending runs of positions. The page's first and last
 * event are always sent, so its extent is plain from its events.
 */
export async function foldedPage(log: VisibleLog, id: string, { from, to, bytes }: Parameters<VisibleLog['read']>[1]) {
  const page: Stub[] = []
  let read = 0
  for await (const turn of readTurns(log, id, from, to)) {
    markKept(to < from ? turn.toReversed() : turn)
    for (const stub of turn) {
      page.push(stub)
      read += stub.bytes
      if (stub.kept && (bytes -= stub.bytes) <= 0) break
    }
    if (bytes <= 0 || read >= ENOUGH_BYTES) break
  }
  const more = page.at(-1)!.pos !== to
  page[0]!.kept = page.at(-1)!.kept = true
  if (to < from) page.reverse()

  const runs: { from: number; to: number }[] = []
  const skipped: Skipped = { steps: [], failed: [] }
  for (const stub of page) {
    const { pos, kept, failed, parent } = stub
    const run = runs.at(-1)
    if (kept && run?.to === pos - 1) run.to = pos
    else if (kept) runs.push({ from: pos, to: pos })
    else if (isStep(stub)) skipped.steps.push(pos)
    else if (failed && parent === undefined) skipped.failed.push(pos)
  }
  return { runs, more, skipped }
}
