import { createHash } from 'node:crypto'

const ITEMS = new Set(['user_message', 'thinking', 'assistant_text', 'tool_call', 'tool_result', 'turn_end'])

/** What a reader ends up with, however it was delivered: in deltas, in whole blocks, or both. */
export class Content {
  items = []
  drafts = new Map()

  static of(events) {
    const content = new Content()
    for (const event of events) content.add(event)
    return content
  }

  /** Returns the item that the event completes, if any. */
  add(event) {
    const { type, id, text, reset } = event
    if (type === 'text_delta') this.drafts.set(id, (reset ? '' : (this.drafts.get(id) ?? '')) + text)
    if (!ITEMS.has(type)) return
    const item = text === undefined && this.drafts.has(id) ? { ...event, text: this.drafts.get(id) } : event
    this.drafts.delete(id)
    this.items.push(item)
    return item
  }

  get digest() {
    const said = this.items.map(({ type, id, text, input, output }) => [type, id, text, input, output])
    return createHash('sha256')
      .update(JSON.stringify([said, [...this.drafts]]))
      .digest('hex')
  }

  check(digest, who) {
    if (this.digest !== digest) throw new Error(`${who} did not deliver what was published`)
  }
}
