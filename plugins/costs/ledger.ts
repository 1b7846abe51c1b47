import { MAX_COST_DAYS } from '../../schemas/costs.ts'
import type { Session } from '../../schemas/session.ts'

/** Every time zone's day begins on a quarter of an hour, so such slots add up to days in any of them. */
export const SLOT_MS = 15 * 60_000
export const DAY_MS = 24 * 60 * 60_000

/** What one session has cost, and when. */
export interface Ledger {
  agent: string
  repository: string
  /** Oldest first. A slot with no dollars had a turn for which the agent gave no cost. */
  slots: [slot: number, dollars?: number][]
}

export const slotOf = (time: number) => Math.floor(time / SLOT_MS)

/** Adds to a ledger, and drops what is older than any report. */
export function addCost(ledger: Ledger | undefined, session: Session, now: number, dollars?: number): Ledger {
  const [slot, oldest] = [slotOf(now), slotOf(now - (MAX_COST_DAYS + 1) * DAY_MS)]
  const slots = ledger?.slots.filter(([each]) => each >= oldest) ?? []
  const before = slots.at(-1)?.[0] === slot ? slots.pop()![1] : undefined
  slots.push((dollars ?? before) ? [slot, (before ?? 0) + (dollars ?? 0)] : [slot])
  return { agent: session.agent, repository: session.repository ?? session.cwd, slots }
}
