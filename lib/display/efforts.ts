import type { Choice, Controls } from '../../schemas/index.ts'

/** The efforts to offer with a model, the default first. A model that takes none leaves only that one. */
export function effortsFor({ efforts = [], models }: Controls, model: string | undefined): Choice[] {
  const taken = models.find(({ id }) => id === model)?.efforts
  return efforts.filter(({ id }, index) => index === 0 || (taken?.includes(id) ?? true))
}
