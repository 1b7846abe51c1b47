import type { Choice, Controls } from '../../schemas/index.ts'
import { t } from '../i18n/index.ts'

const labels = (): Partial<Record<string, string>> => ({
  auto: t('effort::Default'),
  low: t('effort::Low'),
  medium: t('effort::Medium'),
  high: t('effort::High'),
  xhigh: t('effort::Extra high'),
  max: t('effort::Maximum'),
})

/** The efforts to offer with a model, the default first. A model that takes none leaves only that one. */
export function effortsFor({ efforts = [], models }: Controls, model: string | undefined): Choice[] {
  const taken = models.find(({ id }) => id === model)?.efforts
  return efforts
    .filter(({ id }, index) => index === 0 || (taken?.includes(id) ?? true))
    .map((effort) => ({ ...effort, label: labels()[effort.id] ?? effort.label }))
}
