// Shows on each session what waits for its machine.
import type { Command } from '../../../schemas/commands.ts'
import type { WaitingCommand } from '../../../schemas/fleet.ts'
import type { Session } from '../../../schemas/session.ts'
import { count } from '../../../lib/display/format.ts'
import { cut, oneLine, toJson } from '../../../lib/text.ts'
import { coalesce } from '../coalesce.ts'
import type { WritingDeps } from './deps.ts'
import { FROM_REVOKED_DEVICE } from './tables.ts'

export interface Summary extends WaitingCommand {
  /** Of a `cancel`: the message that is not to run even if it comes later. */
  withdraws?: string
}

const TEXT_LENGTH = 2000
/** A session must fit a frame. Past this much, texts are cut shorter, and past twice this, the rest is left out. */
const SHOWN_BYTES = 48 * 1024
const SHORT_TEXT_LENGTH = 60
const WAITS = `acked AND command IS NOT NULL AND NOT ${FROM_REVOKED_DEVICE}`

const startOf = (text: string, length: number) => (text.length > length ? `${cut(text, length - 1)}…` : text)

export function summarise(command: Command, by: string): Summary {
  const { id, type, ...fields } = command
  if (command.type === 'send') {
    const { text, attachments, at } = command
    return { id, type, by, text: startOf(text, TEXT_LENGTH), attachments: attachments?.length, at }
  }
  if (command.type === 'cancel' && command.unacked) return { id, type, by, withdraws: command.messageId }
  return { id, type, by, settings: type === 'configure' ? fields : undefined }
}

export const onlyMarksRead = ({ settings = {} }: Summary) => Object.keys(settings).join() === 'read'

/** For a client that does not read `waiting`, where a message would seem lost, and be sent again. */
function asProblem(waiting: WaitingCommand[], machine: string): Session['problem'] {
  const messages = waiting.filter(({ type }) => type === 'send')
  if (messages.length === 0) return undefined
  const newest = oneLine(messages.at(-1)!.text ?? '', SHORT_TEXT_LENGTH)
  const message = `The server keeps ${count(messages.length, 'message')} until ${machine} is back.`
  return { code: 'machine_away', message: newest ? `${message} The newest: ${newest}` : message }
}

/** The settings that no owner refuses show at once, so that the list can be tidied while a machine is away. */
function overlayOf(summaries: Summary[], machine: string): Partial<Session> {
  const { title, archived, pinned, read } = Object.assign({}, ...summaries.map(({ settings }) => settings))
  const waiting: WaitingCommand[] = []
  let bytes = 0
  for (const summary of summaries.filter((each) => each.type !== 'create' && !each.withdraws && !onlyMarksRead(each))) {
    const { text } = summary
    const shown = text && bytes > SHOWN_BYTES ? { ...summary, text: startOf(text, SHORT_TEXT_LENGTH) } : summary
    if ((bytes += Buffer.byteLength(toJson(shown))) <= 2 * SHOWN_BYTES) waiting.push(shown)
  }
  const problem = asProblem(waiting, machine)
  const fields = { title, archived, pinned, read, problem, waiting: waiting.length > 0 ? waiting : undefined }
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined))
}

export class WaitingCommands {
  /** By member id, how many commands wait for it. */
  counts = new Map<string, number>()
  readonly #deps: WritingDeps
  /** By session, the numbers of the rows that are shown. */
  #shown = new Map<string, string>()

  constructor(deps: WritingDeps) {
    this.#deps = deps
    for (const channel of ['waiting', 'shared'])
      deps.fleet.listen(channel, () => void this.refresh().catch(deps.fleet.report))
    deps.fleet.on('joined', () => this.#shown.forEach((_, session) => this.#shown.set(session, '')))
  }

  readonly refresh = coalesce(async () => {
    const { fleet, others } = this.#deps
    const sessions = await fleet.query<{ session: string; owner: string; total: number; rows: string }>(
      `SELECT session, owner, count(*) AS total, string_agg(n::text, ' ' ORDER BY n) AS rows
       FROM commands WHERE ${WAITS} GROUP BY session, owner`,
    )
    const shown = new Map<string, string>()
    const counts = new Map<string, number>()
    for (const { session, owner, total, rows } of sessions) {
      counts.set(owner, total + (counts.get(owner) ?? 0))
      const machine = others.ownerOf(session)?.name
      if (!machine) continue
      shown.set(session, rows)
      if (this.#shown.get(session) === rows) continue
      const sql = `SELECT summary FROM commands WHERE session = $1 AND ${WAITS} ORDER BY n`
      const summaries = (await fleet.query<{ summary: Summary }>(sql, [session])).map(({ summary }) => summary)
      others.overlay(session, overlayOf(summaries, machine))
      this.#shown.set(session, rows)
    }
    const done = [...this.#shown.keys()].filter((session) => !shown.has(session))
    // What they did is read first, so that nothing goes back to how it was for a moment.
    if (done.length > 0) await others.refresh()
    for (const session of done) others.overlay(session, undefined)
    this.#shown = shown
    this.counts = counts
  })
}
