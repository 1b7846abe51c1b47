// Judges a run's evidence. Each check takes one session's, and yields what is wrong with it.
import { isDeepStrictEqual } from 'node:util'
import { MAX_FRAME_BYTES } from '#schemas/limits.js'
import { CLAUDE_CHECKS } from './check-claude.js'
import { asSettled, FLEET_CHECKS } from './check-fleet.js'
import { acked, acksOf, endAfter, idsOf, LOSS_CODES, nameOf, ofType, times, turnsOf } from './evidence.js'
import { digest } from './wire.js'
import { FLAGS } from './world.js'

const MAX_SERVER_MB = 300
/** Ten seconds, and time for the faults that come between. */
const STOP_MS = 30_000
const PINNED_TYPES = ['session_init', 'message_queued', 'approval_request']
const AGENT_TYPES = ['assistant_text', 'tool_call', 'tool_result', 'approval_request']

const isRunFrom = (events, first) => events.every(({ pos }, index) => pos === first + index)

function* oneOrder({ log, connections, screens }) {
  if (!isRunFrom(log, 1)) yield 'the log has a gap or a repeat'
  for (const { events, oldest, resumed } of connections) {
    const pins = resumed ? 0 : events.filter(({ pos }) => pos < oldest).length
    if (!isRunFrom(events.slice(pins), oldest)) yield `a connection had a gap or a repeat after ${oldest}`
  }
  for (const { device, events } of screens) {
    const shown = events.slice(events.findIndex(({ pos }) => !PINNED_TYPES.includes(log[pos - 1]?.type)))
    const agrees = events.every(({ pos, digest: seen }) => log[pos - 1] && digest(log[pos - 1]) === seen)
    if (!agrees || events.at(-1).pos !== log.length || !isRunFrom(shown, shown[0].pos))
      yield `the ${device} ends with another transcript`
  }
}

function* draftsAreAsSaid({ connections, runs }) {
  const blocks = new Map(
    ofType(
      runs.flatMap(({ said }) => said),
      'assistant_text',
    ).map(({ id, text }) => [id, text]),
  )
  for (const [id, text] of connections.flatMap(({ drafts }) => Object.entries(drafts)))
    if (!blocks.get(id)?.startsWith(text)) yield `draft ${id} was garbled`
}

function* seenIsStored({ log, connections, commands, backups }) {
  const digests = log.map(digest)
  for (const { failure, seen, head, digest: newest } of backups) {
    if (failure) yield `a backup failed: ${failure}`
    else if (head < seen || digests[head - 1] !== newest) yield `a backup lacks event ${seen}, which had been seen`
  }
  for (const { pos, digest: seen } of connections.flatMap(({ events }) => events)) {
    if (digests[pos - 1] !== seen) yield `event ${pos} was seen, but is not in the log`
  }
  for (const sent of acked(commands, 'send')) {
    if (!acksOf(sent)[0].deferred && log[acksOf(sent)[0].eventPos - 1]?.id !== sent.command.id)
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

function* sentOnce({ log, written, commands, cancelled: unwanted }) {
  for (const sent of commands) {
    const [ack, ...others] = acksOf(sent)
    const refused = sent.replies.some(({ code, retry }) => code && !retry)
    // A device gives up a message that it has cancelled, and a Resume that a Stop has followed.
    const givenUp = unwanted.includes(sent.command.id) || sent.command.type === 'resume_queue'
    if (!ack && !refused && !givenUp && !sent.unsure) yield `${nameOf(sent.command)} was never answered`
    if (ack && (refused || others.some(({ eventPos }) => eventPos !== ack.eventPos)))
      yield `${nameOf(sent.command)} got different replies`
  }
  const [queued, shown, cancelled] = ['message_queued', 'user_message', 'message_cancelled'].map((type) =>
    idsOf(log, type),
  )
  const cancelsOf = (id) => commands.filter(({ command }) => command.messageId === id)
  for (const id of written) {
    const outcomes = times(shown, id) + times(cancelled, id)
    const withdrawn = acked(cancelsOf(id), 'cancel').length > 0
    const neverCame = withdrawn && !queued.includes(id)
    if (outcomes !== (neverCame ? 0 : 1) || times(queued, id) > 1)
      yield `message ${id} is ${outcomes ? 'doubled in' : 'missing from'} the log`
    const tooLate = cancelsOf(id).some(({ replies }) => replies.some(({ code }) => code === 'already_taken'))
    if (shown.includes(id) && (withdrawn || (unwanted.includes(id) && !tooLate)))
      yield `message ${id} ran though it was cancelled`
  }
}

function* heardOnce({ log, runs }) {
  const taken = runs.flatMap((run) => run.taken)
  const shown = idsOf(log, 'user_message')
  for (const id of taken)
    if (times(taken, id) > times(shown, id)) yield `message ${id} reached an agent more often than the log says`
  for (const { id, pos } of ofType(log, 'user_message')) {
    if (!taken.includes(id) && endAfter(log, pos)?.reason === 'done') yield `message ${id} never reached an agent`
  }
}

const choicesIn = (answers, id) =>
  answers
    .filter(({ approvalId }) => approvalId === id)
    .map(({ optionId }) => optionId)
    .join()

function choiceOf({ options, stamp }) {
  const effect = { allowed: 'allow_once', denied: 'deny' }[stamp?.outcome]
  return options.find((option) => option.effect === effect)?.id ?? ''
}

function* noFalseCards({ log, commands, screens }) {
  const answers = acked(commands, 'answer').map(({ command }) => command)
  // Its machine left before it had replied.
  const mayHaveTaken = (card) =>
    !choicesIn(answers, card.id) &&
    commands.some(({ command, unsure }) => unsure && choicesIn([command], card.id) === choiceOf(card))
  const resolutions = ofType(log, 'approval_resolved')
  for (const card of ofType(log, 'approval_request')) {
    const { id, pos, stamp } = card
    const [resolved, again] = resolutions.filter((event) => event.id === id)
    if (!resolved || again || resolved.pos > endAfter(log, pos)?.pos)
      yield `card ${id} was not resolved once, in its turn`
    else if (stamp?.outcome !== resolved.outcome) yield `card ${id} has the wrong stamp`
    else if (choicesIn(answers, id) !== choiceOf(card) && !mayHaveTaken(card))
      yield `card ${id} is ${stamp.outcome} against the acknowledged answers`
  }
  for (const { device, cards, outcomes } of screens) {
    if (cards > 0) yield `the ${device} still shows a card`
    if (outcomes.some(({ pos, state }) => log[pos - 1]?.stamp?.outcome !== state))
      yield `the ${device} shows a card with another outcome`
  }
}

function* answersAreHeard({ log, runs }) {
  const delivered = ofType(
    runs.flatMap(({ got }) => got),
    'answer',
  )
  for (const card of ofType(log, 'approval_request')) {
    const heard = choicesIn(delivered, card.id)
    const excused = !heard && endAfter(log, card.pos)?.reason !== 'done'
    if (heard !== choiceOf(card) && !excused)
      yield `card ${card.id} is ${card.stamp?.outcome}, but the agent heard otherwise`
  }
}

function* noFalseSpinner({ log, session, screens, lastMessage }) {
  const marks = ofType(log, 'turn_start', 'turn_end')
  const paired = marks.every(({ type }, index) => type === (index % 2 ? 'turn_end' : 'turn_start'))
  if (!paired || marks.length % 2 || session.running) yield 'a turn never ended'
  for (const { device, running, drafts, unsent } of screens)
    if (running || drafts || unsent) yield `the ${device} still waits`
  if (lastMessage && marks.at(-1).reason !== 'done') yield 'the turn after the faults failed'
  // No agent here starts a turn by itself.
  for (const { start, message } of turnsOf(log)) if (!message) yield `the turn at ${start.pos} is made up`
}

function* stopStops({ log, commands, stops, absences = [] }) {
  const turns = turnsOf(log)
  const resumes = commands.filter(({ command }) => command.type === 'resume_queue')
  const steers = idsOf(
    log.filter(({ delivery }) => delivery === 'steer'),
    'message_queued',
  )
  for (const stop of acked(commands, 'interrupt')) {
    const { id, seen = Infinity } = stop.command
    const ackedAt = acksOf(stop)[0].at
    const waiting = stops[id] ?? []
    for (const { start, end, message, events } of turns.filter((turn) => (turn.end?.ts ?? Infinity) > ackedAt)) {
      const wasWaiting = waiting.includes(message?.id)
      const mayBeResumed = resumes.some(({ sent, replies }) => sent <= start.ts && !(replies.at(-1)?.at < stop.sent))
      if (start.ts >= stop.sent && mayBeResumed) continue
      if (start.ts > ackedAt) {
        // An agent can take a steer before it hears of the Stop.
        if (wasWaiting && !steers.includes(message.id))
          yield `message ${message.id} ran after a Stop that should have held it`
      } else if (start.pos <= seen || wasWaiting) {
        const allowed = events.some(({ outcome, ts }) => outcome === 'allowed' && ts > ackedAt)
        // A machine that is away cannot log the end.
        const back = absences.reduce(
          (since, { from, to }) => (from < since + STOP_MS ? Math.max(since, to) : since),
          ackedAt,
        )
        if (allowed || end?.ts > back + STOP_MS) yield `the turn at ${start.pos} went on after Stop`
      }
    }
  }
}

/** A turn ends as its agent ended it, and never without cause: a fault of the server or of a link is none. */
function* endsAreReal({ log, commands, runs, keeperKills }) {
  for (const { message, end } of turnsOf(log)) {
    const { ends, keeperKilled } = runs.find(({ taken }) => taken.includes(message?.id)) ?? {}
    const real = ends?.[message.id]
    if (end?.reason === 'done' ? real !== 'done' : real === 'done' && !keeperKilled)
      yield `the turn of ${message?.id} ends as ${end?.reason}, which is not what happened`
  }
  for (const { busy, killed, keeperKilled } of runs)
    if (busy && !killed && !keeperKilled) yield 'an agent was ended in mid-turn'
  const failures = ofType(log, 'turn_end').filter(({ reason }) => reason !== 'done')
  const causes = failures
    .map(({ pos }) => log.slice(0, pos - 1).findLast(({ code }) => code !== 'command_refused'))
    .filter(({ type, text }) => type !== 'notice' || !/EFBIG|ENOSPC/.test(text))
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
  [3, sentOnce],
  [4, noFalseCards],
  [5, noFalseSpinner],
  [5, stopStops],
  [6, bounded],
]

/** For a session with a scripted agent, which knows exactly what it has said and heard. */
const PUPPET_CHECKS = [
  [1, draftsAreAsSaid],
  [2, saidIsStored],
  [3, heardOnce],
  [4, answersAreHeard],
  [5, endsAreReal],
]

export const PROMISES = {
  1: 'One order',
  2: 'Seen means stored',
  3: 'Sent once',
  4: 'No false cards',
  5: 'No false spinner, no false success',
  6: 'Bounded',
}

const checksFor = ({ session, copies }) => [
  ...CHECKS,
  ...(session.agent === 'claude' ? CLAUDE_CHECKS : PUPPET_CHECKS),
  ...(copies ? FLEET_CHECKS : []),
]

/** Every broken promise, as `{ promise, text }`. */
export function check({ sessions, stuck, peakMb, leftovers, undeleted }) {
  return [
    ...sessions
      .map(asSettled)
      .flatMap((evidence, index) =>
        checksFor(evidence).flatMap(([promise, find]) =>
          [...new Set(find(evidence))].map((text) => ({ promise, text: `Session ${index}: ${text}` })),
        ),
      ),
    ...stuck.map(({ promise, what }) => ({ promise, text: `Waited in vain for ${what}` })),
    ...undeleted.map((what) => ({ promise: 6, text: `A deleted session left ${what}` })),
    ...leftovers.map((command) => ({ promise: 6, text: `A process was left: ${command}` })),
    ...(peakMb > MAX_SERVER_MB ? [{ promise: 6, text: `The server grew to ${peakMb.toFixed(0)} MB` }] : []),
  ]
}
