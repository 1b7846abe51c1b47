// How sessions read in lists.
import { baseName, count } from '../../../lib/display/format.ts'
import { folderOf, titleOf as rawTitleOf } from '../../../lib/display/session.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import type { Session } from '../../client/index.ts'
import type { FoundSession } from '../machines/machine.ts'
import { age } from './age.ts'
import { wrap, type Column } from './layout.ts'
import { bold, cyan, dim, yellow } from './style.ts'

export const shortId = ({ id }: { id: string }) => safeLine(id.slice(0, 8))
export const titleOf = (session: Session) => safeLine(rawTitleOf(session))
export const nameOf = (session: Session) => `${shortId(session)} “${titleOf(session)}”`

export function statusOf({ session, machine, stale }: FoundSession) {
  const unsent = machine.unsent(session.id)
  if (unsent > 0) return yellow(`${unsent} unsent`)
  if (stale) return dim('offline')
  if (session.status === 'waiting') return yellow('needs you')
  if (session.running) return cyan(safeLine(session.status))
  if (session.queueHeld) return yellow('paused')
  return session.background ? cyan(count(session.background, 'task')) : dim(safeLine(session.status))
}

/** The machine and the branch get a column only if they tell anything. */
export function sessionColumns(rows: FoundSession[], byMachine: boolean): Column<FoundSession>[] {
  const machine: Column<FoundSession> = { heading: 'MACHINE', cell: (row) => row.machine.name, wants: 10 }
  const branch: Column<FoundSession> = {
    heading: 'BRANCH',
    cell: ({ session }) => safeLine(session.branch ?? ''),
    wants: 17,
  }
  return [
    { heading: 'ID', cell: ({ session }) => dim(shortId(session)) },
    { heading: 'STATUS', cell: statusOf },
    { heading: 'TITLE', cell: ({ session }) => titleOf(session), wants: 24 },
    ...(byMachine ? [machine] : []),
    { heading: 'FOLDER', cell: ({ session }) => safeLine(baseName(folderOf(session))), wants: 12 },
    ...(rows.some(({ session }) => session.branch) ? [branch] : []),
    { heading: 'AGE', cell: ({ session }) => dim(age(session.updatedAt)), right: true },
  ]
}

/** What heads a conversation. */
export function banner({ machine, session }: FoundSession, width: number) {
  const { agent, cwd, branch, title } = session
  const facts = [shortId(session), agent, machine.login ? `${machine.name}:${cwd}` : cwd, branch].filter(Boolean)
  return [...wrap(bold(title ? titleOf(session) : 'Holdfast'), width), ...wrap(dim(safeLine(facts.join(' · '))), width)]
}
