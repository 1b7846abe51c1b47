import '../support/fresh-build.js'
import t from 'tap'
import { inInbox, sectionOf, stateOf } from '#lib/session-state.js'

const done = { outcome: 'done', outcomePos: 9 }
for (const [name, fields, ...expected] of [
  ['one that an older version stored', { head: 500 }, 'idle', 'rest', false],
  ['one whose agent was lost', { outcome: 'interrupted', outcomePos: 9, agentLost: true }, 'failed', 'failed', true],
  ['one whose subagents go on', { ...done, continuing: true }, 'working', 'working', true],
  ['one that leaves a server running', { ...done, background: 1 }, 'ready', 'ready', true],
  ['one that is archived unread', { ...done, archived: true }, 'ready', 'ready', false],
  ['one that was working when its machine went', { running: true, away: true }, 'away', 'rest', true],
  ['one that was waiting when its machine went', { status: 'waiting', away: true }, 'away', 'rest', true],
]) {
  const session = { status: 'idle', running: false, archived: false, ...fields }
  t.same([stateOf(session), sectionOf(session), inInbox(session)], expected, name)
}
