import { amountOf, deviceTimeZone, sumOf } from '../../../lib/display/costs.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import type { CostRow } from '../../client/index.ts'
import type { Machine } from '../machines/machine.ts'
import type { Machines } from '../machines/machines.ts'
import { note, printJson, printTable } from '../output.ts'
import type { Column } from '../text/layout.ts'
import type { PrintOptions, Verb } from './run.ts'

type Row = CostRow & { server: string }

const COLUMNS: Column<Row>[] = [
  { heading: 'DAY', cell: ({ day }) => day },
  { heading: 'REPOSITORY', cell: ({ repository }) => safeLine(repository), wants: 1 },
  { heading: 'MACHINE', cell: ({ server }) => safeLine(server) },
  { heading: 'COST', cell: amountOf, right: true },
  { heading: 'NO COST FROM', cell: ({ unreported }) => safeLine(unreported.join(', ')) },
]

/** Each machine once: a server, or a member of its fleet. */
async function sourcesOf({ all, member: chosen }: Machines) {
  const sources = new Map<unknown, { server: Machine; member?: string }>()
  const infos = await Promise.all(all.map((server) => server.use((client) => client.server()).catch(() => undefined)))
  all.forEach((server, index) => {
    const fleet = infos[index]?.fleet
    if (!fleet) return void sources.set(server, { server })
    for (const { name: member } of fleet.members)
      if (member === (chosen ?? member)) sources.set(`${fleet.id} ${member}`, { server, member })
  })
  return [...sources.values()]
}

export const costs: Verb<PrintOptions & { days?: number }> = async (machines, _, { days = 30, json }) => {
  const query = { days, timeZone: deviceTimeZone() }
  const sources = await sourcesOf(machines)
  const answers = await Promise.all(
    sources.map(async ({ server, member }) => {
      const name = member ?? server.name
      try {
        const { costs } = await server.use((client) => client.costs({ ...query, machine: member }))
        return costs.map((row) => ({ ...row, server: name }))
      } catch (error) {
        if (sources.length === 1) throw error
        note(`${name} is not counted. ${(error as Error).message}`)
        process.exitCode = 1
        return []
      }
    }),
  )
  const rows = answers.flat().sort((a, b) => b.day.localeCompare(a.day))
  if (json) return printJson({ costs: rows })
  if (rows.length === 0) return note('No cost was noted in that time.')
  printTable(COLUMNS, rows)
  note(
    `In all: ${amountOf(sumOf(rows))}. These are the agents' estimates, without deleted sessions and turns in a terminal.`,
  )
}
