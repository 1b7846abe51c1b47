// `holdfast fleet`: the members of this server's fleet.
import { count } from '../../lib/display/format.ts'
import { safeLine } from '../../lib/safe-text.ts'
import type { FleetStatus, Member } from '../../schemas/fleet.ts'
import { askLocal } from './local-server.ts'
import { note, print, printJson } from './output.ts'
import { confirm } from './prompts.ts'
import { dataFolder, type Flags } from './settings.ts'
import { since } from './text/age.ts'
import { table, type Column } from './text/layout.ts'
import { dim, green, yellow } from './text/style.ts'

async function statusOf(flags: Flags) {
  const status = await askLocal<FleetStatus>(dataFolder(flags), 'GET', '/v1/fleet')
  if (!status) throw new Error('No server is running for this data folder. Start one with `holdfast serve`.')
  if (status.problem) throw new Error(status.problem)
  return status
}

export async function list({ json, ...flags }: Flags & { json?: boolean }) {
  const status = await statusOf(flags)
  if (json) return printJson(status)
  const columns: Column<Member>[] = [
    { heading: 'MACHINE', cell: ({ name }) => safeLine(name) + (name === status.machine ? dim(' (this one)') : '') },
    { heading: 'STATUS', cell: ({ away, seenAt }) => (away ? yellow(`away, seen ${since(seenAt)}`) : green('here')) },
    { heading: 'SESSIONS', cell: ({ sessions }) => String(sessions), right: true },
    { heading: 'BEHIND', cell: ({ behind }) => (behind > 0 ? yellow(count(behind, 'event')) : dim('0')), right: true },
    { heading: 'WAITING', cell: ({ waiting }) => (waiting > 0 ? yellow(String(waiting)) : dim('0')), right: true },
    { heading: 'VERSION', cell: ({ version }) => safeLine(version) },
  ]
  for (const line of table(columns, status.members, process.stdout.columns || Infinity)) print(line)
}

export async function forget(name: string, { yes, ...flags }: Flags & { yes?: boolean }) {
  const member = (await statusOf(flags)).members.find((each) => each.name === name)
  const lost = member && `the copies of its ${count(member.sessions, 'session')}`
  const waiting = member?.waiting ? `, and ${count(member.waiting, 'command')} that waited for it` : ''
  if (member?.away && process.stdin.isTTY && !yes) {
    note(`This deletes ${lost}${waiting}. Unless the machine comes back, they are gone for good.`)
    if (!(await confirm(`Forget ${safeLine(name)}?`))) throw new Error('Nothing was forgotten.')
  }
  const path = `/v1/fleet/members/${encodeURIComponent(name)}`
  if ((await askLocal(dataFolder(flags), 'DELETE', path)) === undefined)
    throw new Error('The server stopped answering. `holdfast fleet` shows whether the member is still there.')
  note(`Forgot ${safeLine(name)}, with ${lost}${waiting}.`)
}
