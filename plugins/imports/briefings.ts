// What an agent is told, with its next message, after its conversation or its files have gone back.
import type { LoggedEvent } from '../../schemas/events.ts'
import { MAX_RECAP_LENGTH } from '../../schemas/limits.ts'
import { cut, oneLine } from '../../lib/text.ts'
import { subjectOf } from '../../lib/tool-input.ts'

const MESSAGE_LENGTH = 20_000
const RESULT_LENGTH = 500
const MAX_FILES_NAMED = 200

const clipped = (text: string, length: number, shortened: unknown) =>
  text.length > length || shortened ? `${cut(text, length)}\n[The rest is left out.]` : text

function entryOf(event: LoggedEvent) {
  if (event.type === 'user_message') {
    const attached = event.attachments?.map(({ name, mime }) => `\n[Attached: ${name ?? mime}]`) ?? []
    return `User: ${clipped(event.text, MESSAGE_LENGTH, event.full)}${attached.join('')}`
  }
  if (event.type === 'assistant_text') return `You: ${clipped(event.text, MESSAGE_LENGTH, event.full)}`
  if (event.type === 'tool_call') return `You called ${event.name}: ${oneLine(subjectOf(event.name, event.input), 300)}`
  if (event.type !== 'tool_result') return undefined
  return `${event.name} ${event.isError ? 'failed' : 'gave'}: ${clipped(event.output, RESULT_LENGTH, event.full)}`
}

/** A conversation as text, for an agent that starts afresh. Past the limit, it has the first message and the newest part. */
export class Recap {
  readonly #entries: string[] = []
  #length = 0
  omitted = 0

  add(event: LoggedEvent) {
    const entry = entryOf(event)
    if (entry === undefined) return
    this.#entries.push(entry)
    this.#length += entry.length
    for (; this.#length > MAX_RECAP_LENGTH && this.#entries.length > 2; this.omitted++)
      this.#length -= this.#entries.splice(1, 1)[0]!.length
  }

  get text() {
    const [first, ...rest] = this.#entries
    if (first === undefined) return undefined
    return [
      'You are continuing a conversation that you no longer have in memory. This is a record of it. Do not repeat its work.',
      first,
      ...(this.omitted > 0 ? [`[${this.omitted} entries are left out here.]`] : []),
      ...rest,
      "That is the end of the record. The user's new message is the one to answer.",
    ].join('\n\n')
  }
}

export function filesRestored(paths: string[]) {
  const named = paths.slice(0, MAX_FILES_NAMED).map((path) => `- ${JSON.stringify(path)}`)
  const more = paths.length > named.length ? [`- and ${paths.length - named.length} more`] : []
  const lead =
    'The user has put these files back to an earlier state, which may mean that one no longer exists. Read them again before you rely on them:'
  return [lead, ...named, ...more].join('\n')
}

export const FILES_MAY_DIFFER =
  'Files in the working folder may have changed since the conversation above. Read a file again before you rely on it.'

export const movedTo = (cwd: string, from: string) =>
  `You now work in ${cwd}, a separate git worktree. Earlier paths under ${from} now mean the same files under ${cwd}. Work only there.`

export const joined = (...briefings: (string | false | undefined)[]) => briefings.filter(Boolean).join('\n\n')
