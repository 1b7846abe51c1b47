// A short run, and then proof that its checker is awake: each fault that is planted in the evidence must be found.
import t from 'tap'
import { LINUX } from '../support/processes.js'
import { needs } from '../support/programs.js'
import { needsSmallDisk } from '../support/small-disk.js'
import { check } from './check.js'
import { deckOf, FAULTS } from './faults.js'
import { runChaos, World } from './world.js'

// These take the last of a kind: the turn after the faults has one of each, whatever the faults have done.
const last = (list, type) => list.findLast((item) => (item.command ?? item).type === type)
const remove = (list, item) => list.splice(list.indexOf(item), 1)
const longest = ({ connections }) => connections.toSorted((a, b) => b.events.length - a.events.length)[0]
const lastRun = ({ runs }) => runs.findLast(({ said }) => said.length > 0)
const unheard = { type: 'tool_call', id: 'unheard' }

/** Adds an acknowledged Stop that the last turn, with a card that it had allowed, has ignored. */
function stopAt(session, at) {
  session.commands = [{ command: { type: 'interrupt', id: 'stop' }, sent: at, replies: [{ type: 'ack', at }] }]
  session.stops.stop = [session.lastMessage]
  Object.assign(last(session.log, 'approval_resolved'), { outcome: 'allowed', ts: at + 1 })
}

const lastLine = ({ log }) => last(log, 'tool_call').input.command.split(' ')[1]

const CLAUDE_PLANTS = [
  [1, /garbled/, (session) => (longest(session).drafts.planted = 'other words')],
  [2, /not stored as it was said/, ({ log }) => (last(log, 'assistant_text').text += '!')],
  [2, /ran, but is not in the log/, ({ ran }) => ran.push('unlogged')],
  [3, /reached the model more often/, ({ model, lastMessage }) => model.doubled.push(lastMessage)],
  [3, /ran twice/, (session) => session.ran.push(lastLine(session), lastLine(session))],
  [4, /without an Allow/, ({ ran }) => ran.push('unasked')],
  [5, /not what happened/, ({ log }) => (last(log, 'assistant_text').partial = true)],
  [5, /failed without a word/, ({ log }) => (log.at(-1).reason = 'error')],
]

const PLANTS = [
  [1, /log has a gap/, ({ log }) => log.splice(3, 1)],
  [1, /connection had a gap/, (session) => longest(session).events.splice(-2, 1)],
  [1, /connection had a gap or a repeat/, (session) => longest(session).events.push(longest(session).events.at(-1))],
  [1, /garbled/, (session) => (longest(session).drafts[last(session.log, 'assistant_text').id] = 'other words')],
  [1, /another transcript/, ({ screens }) => screens[0].events.pop()],
  [2, /was seen, but is not in the log/, ({ log }) => log.at(-1).ts++],
  [2, /not where its ack said/, ({ commands }) => last(last(commands, 'send').replies, 'ack').eventPos++],
  [2, /is lost, doubled or out of place/, (session) => lastRun(session).said.push(unheard)],
  [2, /is doubled/, ({ log }) => log.push({ ...last(log, 'tool_call'), pos: log.length + 1 })],
  [2, /not stored as it was said/, (session) => (last(lastRun(session).said, 'tool_result').output += '!')],
  [2, /lost without a word/, ({ runs }) => runs.push({ ...runs[0], said: [unheard], keeperKilled: true })],
  [3, /doubled in the log/, ({ log }) => log.push({ ...last(log, 'user_message'), pos: log.length + 1 })],
  [3, /missing from the log/, ({ written }) => written.push('forgotten')],
  [3, /more often/, (session) => lastRun(session).taken.push(session.lastMessage)],
  [3, /never reached an agent/, (session) => lastRun(session).taken.pop()],
  [3, /different replies/, ({ commands }) => last(commands, 'send').replies.push({ type: 'ack', eventPos: 1 })],
  [4, /not resolved once/, ({ log }) => remove(log, last(log, 'approval_resolved'))],
  [4, /wrong stamp/, ({ log }) => delete last(log, 'approval_request').stamp],
  [4, /agent heard otherwise/, (session) => lastRun(session).got.push(last(lastRun(session).got, 'answer'))],
  [4, /against the acknowledged answers/, ({ commands }) => commands.forEach((sent) => (sent.replies = []))],
  [4, /still shows a card/, ({ screens }) => screens[0].cards++],
  [4, /another outcome/, ({ screens }) => (screens[0].outcomes.at(-1).state = 'settled')],
  [5, /never ended/, ({ log }) => log.pop()],
  [5, /still waits/, ({ screens }) => (screens[0].running = true)],
  [5, /ended in mid-turn/, (session) => (lastRun(session).busy = true)],
  [5, /after the faults failed/, ({ log }) => (log.at(-1).reason = 'error')],
  [2, /backup lacks/, ({ backups }) => (backups[0].seen = Infinity)],
  [3, /though it was cancelled/, ({ cancelled, lastMessage }) => cancelled.push(lastMessage)],
  [5, /is made up/, ({ log }) => (last(log, 'user_message').type = 'notice')],
  [5, /not what happened/, (session) => (lastRun(session).ends[session.lastMessage] = 'interrupted')],
  [5, /went on after Stop/, (session) => stopAt(session, last(session.log, 'turn_start').ts)],
  [5, /should have held it/, (session) => stopAt(session, last(session.log, 'turn_start').ts - 1)],
  [6, /deleted session left/, (_, run) => run.undeleted.push('blobs/1')],
  [6, /a frame had/, (session) => (longest(session).largestFrame = 262_145)],
  [6, /more than the ring/, (session) => (longest(session).replayedBytes = 1e6)],
  [6, /server grew/, (_, run) => (run.peakMb += 300)],
  [6, /process was left/, (_, run) => run.leftovers.push('sleep 3600')],
]

t.test(
  'through every kind of fault, the promises are kept',
  { ...needs('prlimit', 'util-linux'), ...LINUX, ...needsSmallDisk() },
  async (t) => {
    const evidence = await runChaos(new World(), { seed: 1, faults: deckOf(FAULTS).length })
    t.same(new Set(evidence.faults), new Set(Object.keys(FAULTS)))
    t.same(check(evidence), [])

    // Not the first session, whose flood would only make this slow.
    const plantedIn = (session, plants) => plants.map((plant) => [session, ...plant])
    const all = [...plantedIn(evidence.sessions[1], PLANTS), ...plantedIn(evidence.sessions.at(-1), CLAUDE_PLANTS)]
    for (const [session, promise, text, plant] of all) {
      const copy = structuredClone({ ...evidence, sessions: [session] })
      plant(copy.sessions[0], copy)
      t.ok(
        check(copy).some((finding) => finding.promise === promise && text.test(finding.text)),
        `a planted fault breaks promise ${Number(promise)}: ${text.source}`,
      )
    }
  },
)
