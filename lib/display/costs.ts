// Sums of costs, for the app and the command line alike.
import type { CostRow } from '../../schemas/costs.ts'
import { t } from '../i18n/index.ts'
import { dollars } from './format.ts'
import { cost } from './session.ts'

export type CostSum = Pick<CostRow, 'costUsd' | 'unreported'>

export const deviceTimeZone = () => new Intl.DateTimeFormat().resolvedOptions().timeZone

export const sumOf = (rows: CostSum[]): CostSum => ({
  costUsd: rows.reduce<number | undefined>(
    (sum, { costUsd }) => (costUsd === undefined ? sum : (sum ?? 0) + costUsd),
    undefined,
  ),
  unreported: [...new Set(rows.flatMap(({ unreported }) => unreported))],
})

/** Work for which no cost was given never reads as free. */
export function amountOf({ costUsd, unreported }: CostSum) {
  if (costUsd === undefined && unreported.length > 0) return t('Not reported')
  return cost({ costUsd }) ?? dollars(0)
}
