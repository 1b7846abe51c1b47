import type { Draft, Item, LoggedEvent, ToolItem, View } from '../../client/index.ts'
import { aside, blockEnding, indent, itemRows, toolLine, toolRows, type Page } from './items.ts'
import { isTableRow, markdown } from './markdown.ts'
import { dim } from './style.ts'

interface Entry {
  item: Item
  /** The subagent's call that it is under. */
  root?: ToolItem
}

/** How much of a draft has been written. */
interface Progress {
  key: string
  text: string
  fence: string
}

const DRAFT_TAIL = 8000

const finishedAt = (item: Item) => (item.kind === 'tool' && item.result ? item.result.pos : item.pos)
const replyDraft = ({ drafts }: View) => drafts.find(({ kind, parent }) => kind === 'assistant_text' && !parent)

/** Where the lines end that no later text can change. A table's rows wait for each other, and a blank line for the next. */
function settledLength(text: string, from: number) {
  let end = text.lastIndexOf('\n') + 1
  while (end > from) {
    const start = end < 2 ? 0 : text.lastIndexOf('\n', end - 2) + 1
    const line = text.slice(start, end)
    if (line.trim() && !isTableRow(line)) break
    end = start
  }
  return Math.max(end, from)
}

/** Turns a changing view into rows that are only ever added to, as a scrollback or a pipe needs. */
export class ScrollbackWriter {
  /** Every event up to here has been seen. */
  through = 0
  /** The last state of the items that have been seen and may still change. */
  #unsettled = new Map<string, string>()
  #scanned: { items: Item[]; entries: Entry[]; unsettled: Map<string, string> } | undefined
  #progress: Progress | undefined
  #lastRoot: string | undefined
  #afterStamp = false

  /** The shortened events that should be fetched whole before `take`. */
  shortened(view: View, full: boolean): LoggedEvent[] {
    const eventsOf = ({ item, root }: Entry): (LoggedEvent | undefined)[] => {
      if (item.kind === 'rewound' && full) return item.children.flatMap((child) => eventsOf({ item: child }))
      if (item.kind === 'tool') return full ? [item.call, item.result] : []
      return full || (!root && item.kind !== 'thinking') ? [item.event] : []
    }
    return this.#scan(view)
      .entries.flatMap<LoggedEvent | undefined>(eventsOf)
      .filter((event): event is LoggedEvent => event?.full !== undefined)
  }

  /** The rows that are final and have not been taken yet. */
  take(view: View, page: Page): string[] {
    const { entries, unsettled } = this.#scan(view)
    const blocks = entries.splice(0).map((entry) => this.#entryRows(entry, page))
    this.#unsettled = unsettled

    const draft = replyDraft(view)
    const dropped = this.#progress && view.live && this.#progress.key !== draft?.key
    if (dropped) this.#progress = undefined
    if (dropped || this.#sawRetraction(view)) blocks.push(aside('(The agent withdrew what it last wrote.)', page.width))
    this.through = view.head
    if (draft) blocks.push(this.#advance(draft, settledLength, page))
    return blocks.flat()
  }

  /** The end of the reply that is streaming, which may still change. */
  tail(view: View, { width }: Page): string[] {
    const draft = replyDraft(view)
    if (!draft) return []
    const { text = '', fence = '' } = this.#progress?.key === draft.key ? this.#progress : {}
    const rest = draft.text.slice(text.length).slice(-DRAFT_TAIL).trimEnd()
    return rest ? [...(text ? [] : ['']), ...indent(markdown(rest, width - 2, fence).rows)] : []
  }

  #scan({ items }: View) {
    if (this.#scanned?.items === items) return this.#scanned
    const entries: Entry[] = []
    const unsettled = new Map<string, string>()
    const collect = (item: Item, root?: ToolItem) => {
      if (item.kind === 'tool') for (const child of item.children) collect(child, root ?? item)
      const state = 'state' in item ? item.state : 'done'
      const isNews = item.pos > this.through || (this.#unsettled.get(item.key) ?? state) !== state
      // A subagent's call that looked stopped may yet finish in the background.
      if (state === 'running' || state === 'open' || state === 'stopped') unsettled.set(item.key, state)
      if (isNews && state !== 'running' && state !== 'open') entries.push({ item, root })
    }
    for (const item of items) collect(item)
    entries.sort((a, b) => finishedAt(a.item) - finishedAt(b.item))
    return (this.#scanned = { items, entries, unsettled })
  }

  #sawRetraction({ events, head }: View) {
    const fresh = this.through > 0 && head > this.through ? events.slice(this.through - head) : []
    return fresh.some(({ type }) => type === 'retracted')
  }

  #entryRows({ item, root }: Entry, page: Page) {
    if (item.kind === 'assistant_text' && item.key === this.#progress?.key) {
      const rows = this.#advance({ key: item.key, text: item.event.text }, (text) => text.length, page)
      this.#progress = undefined
      return [...rows, ...blockEnding(item.event, page.width)]
    }
    if (item.kind === 'tool' && item.key === this.#lastRoot)
      return item.state === 'done' && !page.full ? [] : toolRows(item, page)
    const rows = itemRows(item, root ? { ...page, width: page.width - 4 } : page)
    if (rows.length === 0) return rows
    const follows = root ? root.key === this.#lastRoot : this.#afterStamp && item.kind === 'tool'
    this.#lastRoot = root?.key
    this.#afterStamp = item.kind === 'approval'
    const body = root ? rows.map((row) => `  ${dim('│')} ${row}`) : rows
    return follows ? body : ['', ...(root ? [toolLine(root, page)] : []), ...body]
  }

  #advance({ key, text }: Pick<Draft, 'key' | 'text'>, lengthOf: typeof settledLength, { width }: Page) {
    const before = this.#progress?.key === key ? this.#progress : undefined
    const continues = before && text.startsWith(before.text)
    const from = continues ? before.text.length : 0
    const lead = continues ? [] : before ? [...aside('(The agent started again.)', width), ''] : ['']
    const length = lengthOf(text, from)
    const source = text.slice(from, length).trimEnd()
    if (!source) {
      if (!continues) this.#progress = undefined
      return lead.slice(0, -1)
    }
    const { rows, fence } = markdown(source, width - 2, continues ? before.fence : '')
    this.#progress = { key, text: text.slice(0, length), fence }
    this.#lastRoot = undefined
    this.#afterStamp = false
    return [...lead, ...indent(rows)]
  }
}
