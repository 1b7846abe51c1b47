// Judges a run's evidence. Each check takes one session's, and yields what is wrong with it.
import { isDeepStrictEqual } from 'node:util'
import { MAX_FRAME_BYTES } from '#schemas/limits.js'
import { digest } from './wire.js'
import { FLAGS } from './world.js'

const MAX_SERVER_MB = 300
/** The notices which say that some of an agent's output may be missing. */
const LOSS_CODES = ['keeper_died', 'agent_lost']
const PINNED_TYPES = ['session_init', 'message_queued', 'approval_request']
const AGENT_TYPES = ['assistant_text', 'tool_call', 'tool_result', 'approval_request']

const ofType = (list, ...types) => list.filter(({ type }) => types.includes(type))
const times = (list, wanted) => list.filter((item) => item === wanted).length
const idsOf = (log, type) => ofType(log, type).map(({ id }) => id)
const nameOf = ({ type, id }) => `${type} ${id}`
const acksOf = ({ replies }) => ofType(replies, 'ack')
const acked = (commands, type) => commands.filter((sent) => sent.command.type === type && acksOf(sent).length > 0)
const endAfter = (log, pos) => log.find((event) => event.pos > pos && event.type === 'turn_end')
const isRunFrom = (events, first) => events.every(({ pos }, index) => pos === first + index)

function* oneOrder({ log, connections, screens, runs }) {
  if (!isRunFrom(log, 1)) yield 'the log has a gap or a repeat'
  const blocks = new Map(
    ofType(
      runs.flatMap(({ said }) => said),
      'assistant_text',
    ).map(({ id, text }) => [id, text]),
  )
  for (const { events, oldest, resumed, drafts } of connections) {
    const pins = resumed ? 0 : events.filter(({ pos }) => pos < oldest).length
    if (!isRunFrom(events.slice(pins), oldest)) yield `a connection had a gap or a repeat after ${oldest}`
    for (const [id, text] of Object.entries(drafts))
      if (!blocks.get(id)?.startsWith(text)) yield `draft ${id} was garbled`
  }
  for (const { device, events } of screens) {
    const shown = events.slice(events.findIndex(({ pos }) => !PINNED_TYPES.includes(log[pos - 1]?.type)))
    const agrees = events.every(({ pos, digest: seen }) => log[pos - 1] && digest(log[pos - 1]) === seen)
    if (!agrees || events.at(-1).pos !== log.length || !isRunFrom(shown, shown[0].pos))
      yield `the ${device} ends with another transcript`
  }
}

function* seenIsStored({ log, connections, commands }) {
  const digests = log.map(digest)
  for (const { pos, digest: seen } of connections.flatMap(({ events }) => events)) {
    if (digests[pos - 1] !== seen) yield `event ${pos} was seen, but is not in the log`
  }
  for (const sent of acked(commands, 'send')) {
    if (log[acksOf(sent)[0].eventPos - 1]?.id !== sent.command.id)
      yield `message ${sent.command.id} is not where its ack said`
  }
}

/** The log has what each run said, once and in order. Only a killed keeper may lose the end, and the log must say so. */
function* saidIsStored({ log, wholes, runs }) {
  const logged = ofType(log, ...AGENT_TYPES).map((event) => wholes[event.pos] ?? event)
  let next = 0
  for (const { said, keeperKilled } of runs) {
    const first = next
    for (const event of said) {
      if (nameOf(logged[next] ?? {}) !== nameOf(event)) break
      const { pos: _pos, ts: _ts, stamp: _stamp, ...stored } = logged[next++]
      const cutShort = keeperKilled && stored.partial && event.text.startsWith(stored.text)
      if (!cutShort && !isDeepStrictEqual(stored, event)) yield `${nameOf(event)} is not stored as it was said`
    }
    if (next - first === said.length) continue
    const between = log.slice(logged[next - 1]?.pos ?? 0, logged[next]?.pos)
    if (!keeperKilled) return yield `${nameOf(said[next - first])} is lost, doubled or out of place`
    if (!between.some(({ code }) => LOSS_CODES.includes(code)))
      yield `${nameOf(said[next - first])} is lost without a word`
  }
  if (next < logged.length) yield `${nameOf(logged[next])} is doubled or out of place`
}

function* sentOnce({ log, written, commands, runs }) {
  for (const sent of commands) {
    const [ack, ...others] = acksOf(sent)
    const refused = sent.replies.some(({ code, retry }) => code && !retry)
    if (!ack && !refused) yield `${nameOf(sent.command)} was never answered`
    if (ack && (refused || others.some(({ eventPos }) => eventPos !== ack.eventPos)))
      yield `${nameOf(sent.command)} got different replies`
  }
  const [queued, shown, cancelled] = ['message_queued', 'user_message', 'message_cancelled'].map((type) =>
    idsOf(log, type),
  )
  const taken = runs.flatMap((run) => run.taken)
  for (const id of written) {
    const outcomes = times(shown, id) + times(cancelled, id)
    if (outcomes !== 1 || times(queued, id) > 1)
      yield `message ${id} is ${outcomes ? 'doubled in' : 'missing from'} the log`
    if (times(taken, id) > times(shown, id)) yield `message ${id} reached an agent more often than the log says`
  }
  for (const { id, pos } of ofType(log, 'user_message')) {
    if (!taken.includes(id) && endAfter(log, pos)?.reason === 'done') yield `message ${id} never reached an agent`
  }
  for (const { command } of acked(commands, 'cancel')) {
    if (!cancelled.includes(command.messageId)) yield `message ${command.messageId} ran though it was cancelled`
  }
}

function* noFalseCards({ log, commands, runs, screens }) {
  const answers = acked(commands, 'answer').map(({ command }) => command)
  const delivered = ofType(
    runs.flatMap(({ got }) => got),
    'answer',
  )
  const resolutions = ofType(log, 'approval_resolved')
  for (const { id, pos, stamp } of ofType(log, 'approval_request')) {
    const choicesIn = (list) =>
      list
        .filter(({ approvalId }) => approvalId === id)
        .map(({ optionId }) => optionId)
        .join()
    const [resolved, again] = resolutions.filter((event) => event.id === id)
    const end = endAfter(log, pos)
    if (!resolved || again || resolved.pos > end?.pos) {
      yield `card ${id} was not resolved once, in its turn`
      continue
    }
    const choice = { allowed: 'yes', denied: 'no', cancelled: '' }[resolved.outcome]
    if (stamp?.outcome !== resolved.outcome) yield `card ${id} has the wrong stamp`
    if (choicesIn(answers) !== choice) yield `card ${id} is ${resolved.outcome} against the acknowledged answers`
    const excused = !choicesIn(delivered) && end?.reason !== 'done'
    if (choicesIn(delivered) !== choice && !excused)
      yield `card ${id} is ${resolved.outcome}, but the agent heard otherwise`
  }
  for (const { device, cards } of screens) if (cards > 0) yield `the ${device} still shows a card`
}

function* noFalseSpinner({ log, session, screens, commands, runs, keeperKills, lastMessage }) {
  const marks = ofType(log, 'turn_start', 'turn_end')
  const paired = marks.every(({ type }, index) => type === (index % 2 ? 'turn_end' : 'turn_start'))
  if (!paired || marks.length % 2 || session.running) yield 'a turn never ended'
  for (const { device, running, drafts, unsent } of screens)
    if (running || drafts || unsent) yield `the ${device} still waits`
  if (lastMessage && marks.at(-1).reason !== 'done') yield 'the turn after the faults failed'

  // Nor may a turn end without cause: a fault of the server or of a link is none.
  for (const { busy, killed, keeperKilled } of runs)
    if (busy && !killed && !keeperKilled) yield 'an agent was ended in mid-turn'
  const failures = ofType(marks, 'turn_end').filter(({ reason }) => reason !== 'done')
  const causes = failures
    .map(({ pos }) => log[pos - 2])
    .filter(({ type, text }) => type !== 'notice' || !text.includes('EFBIG'))
  const deaths = ofType(causes, 'notice').length
  if (deaths > keeperKills + runs.filter(({ killed }) => killed).length) yield 'more agents died than were killed'
  if (causes.length - deaths > acked(commands, 'interrupt').length) yield 'a turn was cut short without a word'
}

function* bounded({ connections }) {
  for (const { largestFrame, replayedBytes } of connections) {
    if (largestFrame > MAX_FRAME_BYTES) yield `a frame had ${largestFrame} bytes`
    if (replayedBytes > FLAGS.ringBytes) yield `a replay had ${replayedBytes} bytes, which is more than the ring`
  }
}

const CHECKS = [
  [1, oneOrder],
  [2, seenIsStored],
  [2, saidIsStored],
  [3, sentOnce],
  [4, noFalseCards],
  [5, noFalseSpinner],
  [6, bounded],
]

export const PROMISES = {
  1: 'One order',
  2: 'Seen means stored',
  3: 'Sent once',
  4: 'No false cards',
  5: 'No false spinner',
  6: 'Bounded',
}

/** Every broken promise, as `{ promise, text }`. */
export function check({ sessions, stuck, peakMb, leftovers }) {
  return [
    ...sessions.flatMap((evidence, index) =>
      CHECKS.flatMap(([promise, find]) =>
        [...new Set(find(evidence))].map((text) => ({ promise, text: `Session ${index}: ${text}` })),
      ),
    ),
    ...stuck.map(({ promise, what }) => ({ promise, text: `Waited in vain for ${what}` })),
    ...leftovers.map((command) => ({ promise: 6, text: `A process was left: ${command}` })),
    ...(peakMb > MAX_SERVER_MB ? [{ promise: 6, text: `The server grew to ${peakMb.toFixed(0)} MB` }] : []),
  ]
}
