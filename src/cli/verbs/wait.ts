import { stripVTControlCharacters } from 'node:util'
import { dueAt } from '../../../lib/display/queue.ts'
import { safeText } from '../../../lib/safe-text.ts'
import { hasEnded, type Conversation, type ConversationView, type EventOf, type Item } from '../../client/index.ts'
import { lacksEventsAfter, openLive, loadBackTo } from '../history.ts'
import { within, type FoundSession } from '../machines/machine.ts'
import { note, print, printJson } from '../output.ts'
import { requestRows } from '../text/requests.ts'
import { nameOf, shortId } from '../text/sessions.ts'
import type { PrintOptions, Verb } from './run.ts'

export interface WaitOptions extends PrintOptions {
  wait?: boolean
  /** In ms. */
  timeout?: number
}

/** 1 is left for a command that could not be carried out. */
export const EXIT_CODES = { done: 0, failed: 2, needs_you: 3, stopped: 4, unsent: 5, timeout: 5 }

/** What is waited for: the turn that takes `messageId`, or else the first to end after `from`. */
interface WaitTarget {
  from: number
  messageId?: string
}

type Outcome = 'done' | 'failed' | 'needs_you' | 'stopped'

/** The id of the awaited message's newest version, since an edit gives it another. */
const currentId = ({ events }: ConversationView, { messageId }: WaitTarget) =>
  events.reduce(
    (id, event) => (event.type === 'message_cancelled' && event.id === id && event.replacedBy) || id,
    messageId,
  )

/** Where the awaited part of the log begins, once it has. */
function startOf(view: ConversationView, awaited: WaitTarget) {
  const id = currentId(view, awaited)
  if (id === undefined) return awaited.from
  return view.events.findLast((event) => event.type === 'user_message' && event.id === id)?.pos
}

/** The awaited turn, and the turns that the agent began by itself after it, as it does when a subagent reports. */
function itemsOf(view: ConversationView, awaited: WaitTarget) {
  const start = startOf(view, awaited) ?? Infinity
  const items: Item[] = []
  let ended = false
  let othersTurn = false
  for (const item of view.items.slice(view.items.findLastIndex(({ pos }) => pos <= start) + 1)) {
    othersTurn ||= ended && item.kind === 'user_message' && !item.event.steer
    if (!othersTurn) items.push(item)
    if (item.kind !== 'turn_end') continue
    if (!othersTurn && item.event.reason !== 'done') break
    ended = true
    othersTurn = false
  }
  return items
}

/** How the work went, given that all was well up to `doneAt`. Undefined while there may be more of it. */
function outcomeAfter({ session, events }: ConversationView, doneAt: number, items: Item[]): Outcome | undefined {
  // The session's state comes after the events of its commit.
  if (!session || session.head < doneAt || session.continuing) return undefined
  const newest = events.findLast(({ type }) => type === 'turn_start' || type === 'turn_end')
  const prompt = events.find(({ pos }) => pos === (newest?.pos ?? 0) - 1)
  if (newest?.type === 'turn_start' && prompt?.type !== 'user_message') return undefined
  const notices = items.flatMap((item) => (item.kind === 'notice' && item.pos > doneAt ? item.event : []))
  if (notices.some(({ code }) => code === 'background_stopped')) return 'stopped'
  return notices.some(({ code }) => code === 'background_lost') ? 'failed' : 'done'
}

/** For a message that had waited for its machine. */
const refusalOf = ({ events }: ConversationView, { messageId }: WaitTarget) =>
  events.find(
    (event): event is EventOf<'notice'> =>
      event.type === 'notice' &&
      event.code === 'command_refused' &&
      !!messageId &&
      event.values?.commandId === messageId,
  )

function outcomeOf(view: ConversationView, awaited: WaitTarget): Outcome | undefined {
  const messageId = currentId(view, awaited)
  const items = itemsOf(view, awaited)
  const end = items.findLast((item) => item.kind === 'turn_end')
  if (end && end.event.reason !== 'done') return end.event.reason === 'interrupted' ? 'stopped' : 'failed'
  const outcome = end && outcomeAfter(view, end.pos, items)
  if (outcome) return outcome
  if (refusalOf(view, awaited)) return 'failed'
  // Its machine may well be at work.
  if (view.session?.away) return undefined
  const queued = view.queue.find(({ event }) => event.id === messageId)?.event
  // Until its time, what else the session does is no matter.
  if (queued && dueAt(queued, view.session)) return undefined
  if (view.approvals.length > 0) return 'needs_you'
  if (end) return undefined
  if (messageId === undefined) return view.running ? undefined : outcomeAfter(view, 0, items)
  const held = view.session?.queueHeld && !view.running && queued
  return held || view.events.some((event) => event.type === 'message_cancelled' && event.id === messageId)
    ? 'stopped'
    : undefined
}

async function settle(chat: Conversation, awaited: WaitTarget): Promise<Outcome> {
  for (;;) {
    const next = await chat.until(
      (view) =>
        hasEnded(view.connection) || (view.live && (lacksEventsAfter(view, awaited.from) || outcomeOf(view, awaited))),
    )
    if (next !== true) return next
    await chat.ready()
    await loadBackTo(chat, awaited.from)
  }
}

/** What the agent said. A command such as /clear says nothing, but leaves a notice. */
function replyIn(items: Item[]) {
  const said = items.flatMap((item): EventOf<'assistant_text' | 'notice'>[] =>
    item.kind === 'assistant_text' || (item.kind === 'notice' && item.event.code === 'command_output')
      ? [item.event]
      : [],
  )
  if (said.length > 0) return said
  return items.flatMap((item) => (item.kind === 'notice' && item.event.level === 'info' ? item.event : []))
}

/** How the turn ended, and what was said in it. */
async function resultOf({ machine, session }: FoundSession, awaited: WaitTarget, timeout?: number) {
  const chat = machine.client.open(session.id)
  const { outcome, blocks, approvals, errors } = await machine.use(async () => {
    const settled = settle(chat, awaited)
    const outcome = (await (timeout === undefined ? settled : within(timeout, settled))) ?? ('timeout' as const)
    const items = itemsOf(chat.view, awaited)
    const refusal = refusalOf(chat.view, awaited)
    const open = outcome === 'needs_you' ? chat.view.approvals : []
    return {
      outcome,
      errors: refusal
        ? [refusal.text]
        : items.flatMap((item) => (item.kind === 'notice' && item.event.level === 'error' ? item.event.text : [])),
      blocks: await Promise.all(replyIn(items).map((event) => chat.loadWhole(event))),
      approvals: await Promise.all(open.map(({ event }) => chat.loadWhole(event))),
    }
  })
  chat.close()
  const reply = blocks.map(({ text }) => text).join('\n\n')
  const messageId = currentId(chat.view, awaited)
  const queued = chat.view.queue.some(({ event }) => event.id === messageId)
  const summary = { outcome, sessionId: session.id, messageId: awaited.messageId, reply, approvals, errors }
  return { session, summary, queued }
}

function show({ session, summary, queued }: Awaited<ReturnType<typeof resultOf>>) {
  const { outcome, reply, approvals, errors } = summary
  print(safeText(reply).replace(/\n$/, ''))
  const width = process.stderr.isTTY ? process.stderr.columns - 1 : Infinity
  const id = shortId(session)
  // These rows have the styles of standard output.
  for (const request of approvals)
    process.stderr.write(`${plainText(requestRows(request, session.cwd, width).join('\n'))}\n\n`)
  const waits = queued ? ' Your message is still in the queue.' : ''
  const notes = {
    done: undefined,
    failed: errors.join('\n') || 'The turn failed.',
    needs_you: `The agent needs you: \`holdfast answer ${id} …\` or \`holdfast attach ${id}\`.${waits}`,
    stopped: `It was stopped.${waits}`,
    timeout: queued ? `It has not begun.${waits}` : `It has not finished. \`holdfast wait ${id}\` waits on.`,
  }
  if (notes[outcome]) note(notes[outcome])
}

const plainText = (text: string) => (process.stderr.isTTY ? text : stripVTControlCharacters(text))

/** Prints the reply, and sets the exit code by how the turn ended. */
export async function awaitTurn(found: FoundSession, awaited: WaitTarget, { json, timeout }: WaitOptions) {
  const result = await resultOf(found, awaited, timeout)
  process.exitCode = EXIT_CODES[result.summary.outcome]
  if (json) printJson(result.summary)
  else show(result)
}

/** The turn that is running, or else the last one. */
async function latestTurn(found: FoundSession): Promise<WaitTarget> {
  const waiting = found.session.waiting?.findLast(({ type }) => type === 'send')
  if (waiting) return { from: found.session.head, messageId: waiting.id }
  const chat = await openLive(found)
  const lastStart = () => chat.view.events.findLast(({ type }) => type === 'turn_start')?.pos
  while (lastStart() === undefined && chat.view.truncated) await found.machine.use(() => chat.loadOlder())
  chat.close()
  return { from: lastStart() ?? chat.view.head }
}

/** Of several, each is printed as it ends, and the first that did not end well sets the exit code. */
export const wait: Verb<WaitOptions> = async (machines, ids, options) => {
  const sessions = new Map<string, FoundSession>()
  for (const id of ids) {
    const found = await machines.find(id)
    if (ids.length === 1) return awaitTurn(found, await latestTurn(found), options)
    sessions.set(found.session.id, found)
  }
  const waiting = [...sessions.values()].map(async (found) => {
    const result = await resultOf(found, await latestTurn(found), options.timeout)
    if (options.json) return result.summary
    print(`== ${nameOf(found.session)}: ${result.summary.outcome.replace('_', ' ')}`)
    show(result)
    return result.summary
  })
  const summaries = await Promise.all(waiting)
  process.exitCode = EXIT_CODES[summaries.find(({ outcome }) => outcome !== 'done')?.outcome ?? 'done']
  if (options.json) printJson(summaries)
}
