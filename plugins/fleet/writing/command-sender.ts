// The sending side of a command for another machine: it becomes a row, which its owner answers. While the owner is
// away, storing the row counts as the ack.
import { EventEmitter, once } from 'node:events'
import type { Device } from '../../../schemas/access.ts'
import type { Command } from '../../../schemas/commands.ts'
import type { Ack } from '../../../schemas/frames.ts'
import { MAX_QUEUED_MESSAGES, MAX_WAITING_COMMANDS } from '../../../schemas/limits.ts'
import { KeyedQueue } from '../../../lib/queues.ts'
import { Refusal, sessionNotFound } from '../../../lib/refusal.ts'
import { toJson } from '../../../lib/text.ts'
import type { Query } from '../connection.ts'
import type { Member } from '../members.ts'
import type { WritingDeps } from './deps.ts'
import { cannotWait, machineAway, noAnswer, revive, type FlatRefusal } from './refusals.ts'
import { FROM_REVOKED_DEVICE } from './tables.ts'
import { onlyMarksRead, summarise, type Summary, type WaitingCommands } from './waiting.ts'

interface Sent {
  session: string
  command: Command
  by: Device
}

interface Outcome {
  ack: Ack | null
  refusal: FlatRefusal | null
}

/** A card or a folder may have changed by the time the machine is back. */
const CANNOT_WAIT: Command['type'][] = ['answer', 'rewind']

const keyOf = (session: string, id: string) => [session, Buffer.from(id)]
const ROW = 'session = $1 AND id = $2'

/** A repeat of a command that still waits keeps its place. One that has been answered goes to the owner again. */
async function insert(query: Query, owner: Member, { session, command, by }: Sent, acked: boolean) {
  await query(
    `WITH put AS (
       INSERT INTO commands AS old (session, id, owner, sender, command, summary, acked, device)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
       ON CONFLICT (session, id) DO UPDATE SET
         n = DEFAULT, owner = $3, sender = $4, command = $5, summary = $6, acked = $7, device = $8,
         ack = NULL, refusal = NULL, written = now()
       WHERE old.command IS NULL OR (NOT old.acked AND old.written < now() - interval '30 seconds'))
     SELECT pg_notify('commands', $3)`,
    [
      ...keyOf(session, command.id),
      owner.id,
      toJson(by.name),
      toJson(command),
      toJson(summarise(command, by.name)),
      acked,
      by.id,
    ],
  )
}

/** The owner's rules that can be applied without it. It applies them again. */
function checkCanWait(command: Command, waiting: Summary[], { name }: Member) {
  const isMessage = command.type === 'send'
  if (isMessage && !command.text.trim() && !command.attachments?.length)
    throw new Refusal(400, 'empty_message', 'A message needs text or an attachment.')
  if (isMessage && waiting.some(({ withdraws }) => withdraws === command.id))
    throw new Refusal(409, 'message_cancelled', 'This message was cancelled before it arrived.')
  const messages = waiting.filter(({ type }) => type === 'send')
  const makesRoom = command.type === 'cancel' && messages.some(({ id }) => id === command.messageId)
  if ((isMessage && messages.length >= MAX_QUEUED_MESSAGES) || (waiting.length >= MAX_WAITING_COMMANDS && !makesRoom))
    throw new Refusal(429, 'queue_full', `Too much waits for ${name}. Cancel a message, or wait until it is back.`)
}

export class CommandSender {
  readonly #deps: WritingDeps
  readonly #waiting: WaitingCommands
  /** A session's rows are written one at a time, so that they keep the order of their frames. */
  readonly #writes = new KeyedQueue<string>()
  /** Emits a session's id when one of its commands may have an outcome. */
  readonly #news = new EventEmitter().setMaxListeners(0)

  constructor(deps: WritingDeps, waiting: WaitingCommands) {
    this.#deps = deps
    this.#waiting = waiting
    const tellAll = () => this.#news.eventNames().forEach((session) => session !== 'error' && this.#news.emit(session))
    deps.fleet.listen('outcomes', (session) => (session ? this.#news.emit(session) : tellAll()))
    deps.fleet.on('members', tellAll).on('lost', tellAll)
  }

  async send(session: string, command: Command, by: Device): Promise<Ack> {
    const sent = { session, command, by }
    for (let handed = false; ; handed = true) {
      const ack = await this.#writes.run(session, async () => {
        const owner = this.#ownerOf(session)
        if (owner.away) return this.#queueWhileAway(owner, sent, handed)
        await insert(this.#deps.fleet.query, owner, sent, false)
      })
      const answer = ack ?? (await this.#outcome(sent))
      if (!answer) continue
      await (ack ? this.#waiting.refresh() : this.#deps.others.refresh()).catch(() => {})
      return answer
    }
  }

  #ownerOf(session: string) {
    const { fleet, others } = this.#deps
    if (fleet.problem) throw fleet.problem
    const owner = others.ownerOf(session)
    if (!owner) throw sessionNotFound()
    if (owner.retired) throw machineAway(owner)
    return owner
  }

  /** The owner's ack. Nothing if the owner has gone away, or the row has gone, as when the database was restored. */
  async #outcome({ session, command }: Sent) {
    const key = keyOf(session, command.id)
    const done = new AbortController()
    try {
      while (!this.#ownerOf(session).away) {
        const news = once(this.#news, session, { signal: done.signal }).catch(() => {})
        const [row] = await this.#deps.fleet.query<Outcome>(`SELECT ack, refusal FROM commands WHERE ${ROW}`, key)
        if (row?.refusal) throw revive(row.refusal)
        if (!row || row.ack) return row?.ack
        await news
      }
    } finally {
      done.abort()
    }
  }

  /** Stores a command for an owner that is away. `handed` means that the owner may have taken it before it left. */
  async #queueWhileAway(owner: Member, sent: Sent, handed: boolean): Promise<Ack> {
    const { fleet } = this.#deps
    const { session, command } = sent
    const key = keyOf(session, command.id)
    if (CANNOT_WAIT.includes(command.type)) {
      await fleet.query(`DELETE FROM commands WHERE ${ROW} AND command IS NOT NULL`, key)
      const [row] = await fleet.query<Outcome>(`SELECT ack FROM commands WHERE ${ROW}`, key)
      if (row?.ack) return row.ack
      throw handed ? noAnswer(owner) : cannotWait(owner)
    }
    return fleet.transaction(async (query) => {
      await query(`SELECT pg_advisory_xact_lock(hashtext($1)), pg_notify('waiting', '')`, [session])
      const [row] = await query<Outcome & { open: boolean }>(
        `UPDATE commands SET acked = true WHERE ${ROW} RETURNING ack, command IS NOT NULL AS open`,
        key,
      )
      if (!row?.open && !row?.ack) await this.#add(query, owner, sent)
      return row?.ack ?? { type: 'ack', id: command.id }
    })
  }

  /** What waits is arranged so that running it in order gives what the user would have had with the machine there. */
  async #add(query: Query, owner: Member, { session, command, by }: Sent) {
    const sql = `SELECT summary FROM commands WHERE session = $1 AND command IS NOT NULL AND NOT ${FROM_REVOKED_DEVICE} ORDER BY n`
    const waiting = (await query<{ summary: Summary }>(sql, [session])).map(({ summary }) => summary)
    const messages = waiting.flatMap(({ type, id }) => (type === 'send' ? id : []))
    const remove = (id: string) => query(`DELETE FROM commands WHERE ${ROW}`, keyOf(session, id))
    checkCanWait(command, waiting, owner)

    if (command.type === 'cancel' && messages.includes(command.messageId)) {
      // The owner is still told, so that it refuses a late repeat of the message.
      await remove(command.messageId)
      command = { ...command, unacked: true }
    } else if (command.type === 'interrupt') {
      command = { ...command, holds: [...new Set([...(command.holds ?? []), ...messages])] }
    } else if (onlyMarksRead(summarise(command, by.name))) {
      const marks = waiting.filter(onlyMarksRead)
      for (const { id } of marks) await remove(id)
      const read = Math.max(...[...marks, summarise(command, by.name)].map(({ settings }) => Number(settings?.read)))
      command = { type: 'configure', id: command.id, read }
    }
    await insert(query, owner, { session, command, by }, true)
  }
}
