import { setImmediate as nextTick } from 'node:timers/promises'
import type { CostQuery, CostRow, Costs } from '../../schemas/costs.ts'
import { Refusal } from '../../lib/refusal.ts'
import type { KeyValueStore } from '../transcript-storage/index.ts'
import { DAY_MS, SLOT_MS, slotOf, type Ledger } from './ledger.ts'

/** Other work runs after so many ledgers. */
const SLICE = 500

/** Makes the function from a slot to its day in that zone. */
function calendar(timeZone: string) {
  let format: Intl.DateTimeFormat
  try {
    format = new Intl.DateTimeFormat('en', { timeZone, year: 'numeric', month: '2-digit', day: '2-digit' })
  } catch {
    throw new Refusal(400, 'unknown_time_zone', `There is no time zone "${timeZone}". Give one such as Europe/Paris.`)
  }
  const days = new Map<number, string>()
  return (slot: number) => {
    if (!days.has(slot)) {
      const { year, month, day } = Object.fromEntries(
        format.formatToParts(slot * SLOT_MS).map(({ type, value }) => [type, value]),
      )
      days.set(slot, `${year}-${month}-${day}`)
    }
    return days.get(slot)!
  }
}

export async function report(store: KeyValueStore<Ledger>, { days = 30, timeZone = 'UTC' }: CostQuery): Promise<Costs> {
  const dayOf = calendar(timeZone)
  const now = Date.now()
  const firstDay = new Date(Date.parse(dayOf(slotOf(now))) - (days - 1) * DAY_MS).toISOString().slice(0, 10)
  // A day to spare, for one that a change of the clocks made longer.
  const firstSlot = slotOf(now - (days + 1) * DAY_MS)
  const rows = new Map<string, CostRow>()
  for (const [index, { value }] of (await store.list(undefined, firstSlot * SLOT_MS)).entries()) {
    if (index % SLICE === 0) await nextTick()
    const { agent, repository, slots } = value
    for (const [slot, dollars] of slots) {
      if (slot < firstSlot || dayOf(slot) < firstDay) continue
      const day = dayOf(slot)
      const row = rows.get(day + repository) ?? { day, repository, unreported: [] }
      rows.set(day + repository, row)
      if (dollars !== undefined) row.costUsd = (row.costUsd ?? 0) + dollars
      else if (!row.unreported.includes(agent)) row.unreported.push(agent)
    }
  }
  return { costs: [...rows.values()].sort((a, b) => b.day.localeCompare(a.day) || (b.costUsd ?? 0) - (a.costUsd ?? 0)) }
}
