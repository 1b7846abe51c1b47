/** `Map.groupBy`, which Safari lacks before 17.4. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key) {
  const groups = new Map<Key, Item[]>()
  for (const item of items) {
    const key = keyOf(item)
    if (groups.has(key)) groups.get(key)!.push(item)
    else groups.set(key, [item])
  }
  return groups
}
