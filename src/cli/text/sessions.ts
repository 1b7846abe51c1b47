// How sessions read in lists.
import { baseName, count } from '../../../lib/display/format.ts'
import { folderOf, titleOf as rawTitleOf } from '../../../lib/display/session.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import { lastTurnFailed, stateOf } from '../../../lib/session-state.ts'
import type { Session } from '../../client/index.ts'
import type { FoundSession } from '../machines/machine.ts'
import { age } from './age.ts'
import { wrap, type Column } from './layout.ts'
import { bold, cyan, dim, green, red, yellow } from './style.ts'

export const shortId = ({ id }: { id: string }) => safeLine(id.slice(0, 8))
export const titleOf = (session: Session) => safeLine(rawTitleOf(session))
export const nameOf = (session: Session) => `${shortId(session)} “${titleOf(session)}”`

export function statusOf({ session, machine, stale }: FoundSession) {
  const unsent = machine.unsent(session.id)
  if (unsent > 0) return yellow(`${unsent} unsent`)
  if (stale) return dim('offline')
  const state = stateOf(session)
  if (state === 'away') return dim('away')
  if (state === 'waiting') return yellow('needs you')
  if (state === 'failed') return red('failed')
  if (state === 'ready') return green('ready')
  if (state === 'working') return cyan(session.running ? safeLine(session.status) : 'working')
  if (session.queueHeld) return yellow('paused')
  if (session.background) return cyan(count(session.background, 'task'))
  return dim(lastTurnFailed(session) ? 'failed' : safeLine(session.status))
}

/** A server of a fleet also lists the sessions of other machines, so there its own name would not do. */
export const machineOf = ({ machine, session }: FoundSession) =>
  machine.inFleet ? safeLine(session.machine) : machine.name

/** How long the turn has run, how far its to-do list is, and the size of the session's changes. */
function progressOf({ session, stale }: FoundSession) {
  const { turnStartedAt, todos, changes } = session
  const lines = changes?.added || changes?.removed ? `+${changes.added ?? 0} -${changes.removed ?? 0}` : undefined
  const parts = [
    turnStartedAt && !stale && stateOf(session) === 'working' && age(turnStartedAt).replace('now', '<1m'),
    todos && `${todos.done}/${todos.total}`,
    lines ?? (changes && count(changes.files, 'file')),
  ]
  return parts.filter(Boolean).join(' ')
}

/** The machine, the branch and the progress get a column only if they tell anything. */
export function sessionColumns(rows: FoundSession[], byMachine: boolean): Column<FoundSession>[] {
  const machine: Column<FoundSession> = { heading: 'MACHINE', cell: machineOf, wants: 10 }
  const branch: Column<FoundSession> = {
    heading: 'BRANCH',
    cell: ({ session }) => safeLine(session.branch ?? ''),
    wants: 17,
  }
  return [
    { heading: 'ID', cell: ({ session }) => dim(shortId(session)) },
    { heading: 'STATUS', cell: statusOf },
    { heading: 'TITLE', cell: ({ session }) => (session.pinned ? '* ' : '') + titleOf(session), wants: 24 },
    ...(byMachine ? [machine] : []),
    { heading: 'FOLDER', cell: ({ session }) => safeLine(baseName(folderOf(session))), wants: 12 },
    ...(rows.some(({ session }) => session.branch) ? [branch] : []),
    ...(rows.some(progressOf) ? [{ heading: 'PROGRESS', cell: progressOf, wants: 8 }] : []),
    { heading: 'AGE', cell: ({ session }) => dim(age(session.updatedAt)), right: true },
  ]
}

/** What heads a conversation. */
export function banner({ machine, session }: FoundSession, width: number) {
  const { agent, cwd, branch, title } = session
  const facts = [shortId(session), agent, machine.login ? `${machine.name}:${cwd}` : cwd, branch].filter(Boolean)
  return [...wrap(bold(title ? titleOf(session) : 'Holdfast'), width), ...wrap(dim(safeLine(facts.join(' · '))), width)]
}
