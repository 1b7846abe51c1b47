import { Type, type Static } from '@sinclair/typebox'
import { MachineQuery } from './fleet.ts'
import { named } from './shapes.ts'

export const MAX_COST_DAYS = 366

export const CostQuery = Type.Object({
  ...MachineQuery.properties,
  days: Type.Optional(
    Type.Integer({ minimum: 1, maximum: MAX_COST_DAYS, description: 'How many days, with today. 30 by default' }),
  ),
  timeZone: Type.Optional(
    Type.String({ maxLength: 100, description: 'Where a day begins, such as `Europe/Paris`. UTC by default' }),
  ),
})
export type CostQuery = Static<typeof CostQuery>

export const CostRow = named('CostRow', {
  day: Type.String({ description: 'As `2027-01-31`' }),
  repository: Type.String({ description: 'The folder. A worktree counts as the one that it was made from' }),
  costUsd: Type.Optional(Type.Number({ description: 'As the agents estimate it. Left out if none of them did' })),
  unreported: Type.Array(Type.String(), { description: 'The agents that worked there that day and gave no cost' }),
})
export type CostRow = Static<typeof CostRow>

export const Costs = named('Costs', {
  costs: Type.Array(CostRow, { description: 'The newest day first, and in a day the highest cost' }),
})
export type Costs = Static<typeof Costs>
