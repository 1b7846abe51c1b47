import { size } from '../../../lib/display/format.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import { compareByUrgency, stateOf } from '../../../lib/session-state.ts'
import type { Session } from '../../client/index.ts'
import type { FoundSession } from '../machines/machine.ts'
import { distinct, type Machines } from '../machines/machines.ts'
import { note, printJson, printTable } from '../output.ts'
import type { Column } from '../text/layout.ts'
import { machineOf, sessionColumns, shortId, statusOf, titleOf } from '../text/sessions.ts'
import type { PrintOptions, Verb } from './run.ts'

export type SizedSession = FoundSession & { bytes?: number }

interface Options extends PrintOptions {
  folder?: string
  status?: Session['status'] | 'needs-you' | 'failed' | 'ready'
  archived?: boolean
  size?: boolean
  limit?: number
  all?: boolean
}

const SCREENFUL = 30

export async function withSizes(found: FoundSession[]): Promise<SizedSession[]> {
  const machines = new Set(found.flatMap(({ machine, stale }) => (stale ? [] : machine)))
  const uses = await Promise.all([...machines].map((machine) => machine.use((client) => client.diskUse())))
  const bytes = new Map(uses.flatMap(({ sessions }) => sessions.map((each) => [each.id, each.bytes] as const)))
  return found.map((each) => ({ ...each, bytes: bytes.get(each.session.id) }))
}

/** The same fields whatever there is to show, and none shortened. */
const PIPED: Column<SizedSession>['cell'][] = [
  ({ session }) => shortId(session),
  statusOf,
  ({ session }) => titleOf(session),
  machineOf,
  ({ session }) => safeLine(session.cwd),
  ({ session }) => safeLine(session.branch ?? ''),
  ({ session }) => new Date(session.updatedAt).toISOString(),
]

export function printSessions(machines: Machines, rows: SizedSession[], sized = false) {
  const { isTTY } = process.stdout
  const columns = isTTY
    ? sessionColumns(rows, machines.remote.length > 0 || new Set(rows.map(machineOf)).size > 1)
    : PIPED.map((cell) => ({ heading: '', cell }))
  const cell = ({ bytes }: SizedSession) => (bytes === undefined ? '' : isTTY ? size(bytes) : String(bytes))
  printTable<SizedSession>(sized ? [...columns, { heading: 'SIZE', cell, right: true }] : columns, rows)
}

export const sessionJson = ({ machine, session, stale, bytes }: SizedSession) => ({
  ...session,
  state: stateOf(session),
  server: machine.name,
  unsent: machine.unsent(session.id) || undefined,
  stale,
  bytes,
})

export const unreachableJson = ({ all }: Machines) =>
  all.flatMap(({ name, problem, client }) =>
    problem ? { server: name, code: problem.code, lastSeen: client.view.lastSeen } : [],
  )

/** At least the `most` that are most urgent. The inbox is asked for whole, since its oldest may be the most urgent. */
async function find(machines: Machines, { folder, archived, status }: Options, most: number) {
  if (status === 'needs-you' || status === 'failed' || status === 'ready') {
    const state = status === 'needs-you' ? 'waiting' : status
    const found = await machines.list(archived ? { folder, archived } : { folder, inbox: true })
    return found.filter(({ session }) => stateOf(session) === state)
  }
  const asked = [machines.list({ folder, status, archived }, most)]
  if (!archived) asked.push(machines.list({ folder, status, inbox: true }))
  return distinct((await Promise.all(asked)).flat())
}

export const list: Verb<Options> = async (machines, _, options) => {
  const { folder, archived, status, json } = options
  const most = options.limit ?? (process.stdout.isTTY && !json && !options.all ? SCREENFUL : Infinity)
  const asking = Promise.allSettled(json ? [] : machines.all.map((machine) => machine.askAboutFleet()))
  const [found] = await Promise.all([find(machines, options, most + 1), asking])
  found.sort((a, b) => compareByUrgency(a.session, b.session))
  const rows = options.size ? await withSizes(found.slice(0, most)) : found.slice(0, most)
  const more = found.length > most
  if (machines.noneAnswered) process.exitCode = 1
  if (json) return printJson({ sessions: rows.map(sessionJson), more, unreachable: unreachableJson(machines) })

  printSessions(machines, rows, options.size)
  if (more && options.limit === undefined) note('There are more: add --all.')
  const filtered = (folder ?? status ?? archived) !== undefined
  if (found.length === 0 && !machines.all.some(({ problem }) => problem))
    note(filtered ? 'No session matches.' : 'No sessions in the list. Run `holdfast` in a project folder to start one.')
  machines.report()
}
