import { amountOf, deviceTimeZone, sumOf } from '../../../lib/display/costs.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import type { CostRow } from '../../client/index.ts'
import { note, printJson, printTable } from '../output.ts'
import type { Column } from '../text/layout.ts'
import type { PrintOptions, Verb } from './run.ts'

type Row = CostRow & { server: string }

const COLUMNS: Column<Row>[] = [
  { heading: 'DAY', cell: ({ day }) => day },
  { heading: 'REPOSITORY', cell: ({ repository }) => safeLine(repository), wants: 1 },
  { heading: 'MACHINE', cell: ({ server }) => server },
  { heading: 'COST', cell: amountOf, right: true },
  { heading: 'NO COST FROM', cell: ({ unreported }) => safeLine(unreported.join(', ')) },
]

export const costs: Verb<PrintOptions & { days?: number }> = async (machines, _, { days = 30, json }) => {
  const query = { days, timeZone: deviceTimeZone() }
  const answers = await Promise.all(
    machines.all.map(async (machine) => {
      try {
        const { costs } = await machine.use((client) => client.costs(query))
        return costs.map((row) => ({ ...row, server: machine.name }))
      } catch (error) {
        if (machines.all.length === 1) throw error
        note(`${machine.name} is not counted. ${(error as Error).message}`)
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
