import type { LoggedEvent } from '../../schemas/events.ts'
import { badResponse, parseJson, type Query } from './http.ts'
import type { Remote } from './remote.ts'

const [NEWLINE, COMMA, OPENING_BRACE, CLOSING_BRACE] = [0x0a, 0x2c, 0x7b, 0x7d]

function join(first: Uint8Array, second: Uint8Array) {
  const both = new Uint8Array(first.length + second.length)
  both.set(first)
  both.set(second, first.length)
  return both
}

/**
 * Parses a transcript while it arrives. The server sends an opening line, one event to a line, and a closing line.
 * Decoding each line by itself is also the quickest way, since one wide character doubles the size of a whole string.
 */
class EventLines {
  readonly events: LoggedEvent[] = []
  #unfinished: Uint8Array = new Uint8Array()

  add(piece: Uint8Array) {
    let start = 0
    for (let end; (end = piece.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      const line = piece.subarray(start, end)
      this.#take(start === 0 ? join(this.#unfinished, line) : line)
    }
    this.#unfinished = start === 0 ? join(this.#unfinished, piece) : piece.subarray(start)
  }

  #take(line: Uint8Array) {
    const json = line.at(-1) === COMMA ? line.subarray(0, -1) : line
    if (json[0] === OPENING_BRACE && json.at(-1) === CLOSING_BRACE) this.events.push(parseJson(json) as LoggedEvent)
  }
}

/** All the events before `query.before`, in one request. */
export async function allEvents(remote: Remote, path: string, query: Query) {
  const lines = new EventLines()
  const options = { query: { ...query, all: true }, write: (piece: Uint8Array) => lines.add(piece) }
  await remote.download('GET', path, options)
  if (lines.events.at(-1)?.pos !== Number(query.before) - 1) throw badResponse()
  return lines.events
}
