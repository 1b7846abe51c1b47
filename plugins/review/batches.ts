/** Enough to keep the disk busy, and few enough to leave file handles and turns of the event loop to others. */
const AT_ONCE = 32

export async function inBatches<Item, Result>(items: Item[], job: (item: Item) => Promise<Result>) {
  const results: Result[] = []
  for (let at = 0; at < items.length; at += AT_ONCE) {
    results.push(...(await Promise.all(items.slice(at, at + AT_ONCE).map(job))))
  }
  return results
}
