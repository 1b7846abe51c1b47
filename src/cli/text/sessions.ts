// How sessions read in lists.
import type { Session } from '../../client/index.ts'
import { ago, baseName, count } from '../../../lib/display/format.ts'
import { folderOf, titleOf as rawTitleOf } from '../../../lib/display/session.ts'
import type { Found } from '../machines/machine.ts'
import { wrap, type Column } from './layout.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import { bold, cyan, dim, yellow } from './style.ts'

export const shortId = ({ id }: { id: string }) => safeLine(id.slice(0, 8))
export const titleOf = (session: Session) => safeLine(rawTitleOf(session))
export const nameOf = (session: Session) => `${shortId(session)} “${titleOf(session)}”`

/** In days however old it is, since a date would take longer to format than a list takes to print. */
export function age(time: number) {
  const days = Math.floor((Date.now() - time) / 86_400_000)
  return days > 0 ? `${days}d` : ago(time, Date.now())
}

export const since = (time: number) => (age(time) === 'now' ? 'just now' : `${age(time)} ago`)

export function statusOf({ session, machine, stale }: Found) {
  const unsent = machine.unsent(session.id)
  if (unsent > 0) return yellow(`${unsent} unsent`)
  if (stale) return dim('offline')
  if (session.status === 'waiting') return yellow('needs you')
  if (session.running) return cyan(safeLine(session.status))
  if (session.queueHeld) return yellow('paused')
  return session.background ? cyan(count(session.background, 'task')) : dim(safeLine(session.status))
}

/** The machine and the branch get a column only if they tell anything. */
export function sessionColumns(rows: Found[], byMachine: boolean): Column<Found>[] {
  const machine: Column<Found> = { heading: 'MACHINE', cell: (row) => row.machine.name, wants: 10 }
  const branch: Column<Found> = { heading: 'BRANCH', cell: ({ session }) => safeLine(session.branch ?? ''), wants: 17 }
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
export function banner({ machine, session }: Found, width: number) {
  const { agent, cwd, branch, title } = session
  const facts = [shortId(session), agent, machine.login ? `${machine.name}:${cwd}` : cwd, branch].filter(Boolean)
  return [...wrap(bold(title ? titleOf(session) : 'Holdfast'), width), ...wrap(dim(safeLine(facts.join(' · '))), width)]
}
