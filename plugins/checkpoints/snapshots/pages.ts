// A result's long lists cross between threads in pages, since taking in a whole one would hold the event loop.
import { setImmediate } from 'node:timers/promises'

const PAGE_ITEMS = 2000

export interface Paged {
  /** The result, with each list emptied. */
  rest: unknown
  /** JSON, with the name of its list. The result itself is ''. */
  pages: [list: string, items: string][]
}

function listsIn(result: unknown): [string, unknown[]][] {
  if (Array.isArray(result)) return [['', result]]
  if (typeof result !== 'object' || !result || ArrayBuffer.isView(result)) return []
  return Object.entries(result).filter(([, value]) => Array.isArray(value))
}

/** Takes the result apart. */
export function toPages(result: unknown): Paged {
  const pages: Paged['pages'] = []
  for (const [name, list] of listsIn(result)) {
    while (list.length > 0) pages.push([name, JSON.stringify(list.splice(0, PAGE_ITEMS))])
  }
  return { rest: result, pages }
}

export async function fromPages({ rest, pages }: Paged) {
  const lists = new Map(listsIn(rest))
  for (const [name, items] of pages) {
    lists.get(name)?.push(...(JSON.parse(items) as unknown[]))
    await setImmediate()
  }
  return rest
}
