import { createHash } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'

/** Choices that depend only on the names. Each actor has its own, so that timing cannot shift another's. */
export function randomOf(...names) {
  let drawn = 0
  const below = (limit) => createHash('sha256').update(`${names.join()} ${drawn++}`).digest().readUInt32BE() % limit
  return {
    below,
    oneIn: (count) => below(count) === 0,
    pick: (list) => list[below(list.length || 1)],
    pause: (maxMs) => sleep(below(maxMs)),
    shuffle: (list) =>
      list
        .map((item) => ({ item, rank: below(1e9) }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
  }
}
