// The owner's side of a command from another member. A row may be run twice after a crash, but its receipt is in the
// session's log, so it takes effect once.
import type { FastifyInstance } from 'fastify'
import type { Command } from '../../../schemas/commands.ts'
import type { Ack } from '../../../schemas/frames.ts'
import { wordsOf } from '../../../lib/display/commands.ts'
import { notice } from '../../../lib/notices.ts'
import { asRefusal, isSessionGone, unlessDeleted, type Refusal } from '../../../lib/refusal.ts'
import { toJson } from '../../../lib/text.ts'
import { parseCommand } from '../../session-routes/index.ts'
import { coalesce } from '../coalesce.ts'
import { deletionsIn } from '../deletions.ts'
import type { WritingDeps } from './deps.ts'
import { makePlanned, makeRefused, type Creation } from './planned-sessions.ts'
import { deviceRevoked, flatten } from './refusals.ts'
import { ABANDONED, FROM_REVOKED_DEVICE } from './tables.ts'
import { takeUploads } from './uploads.ts'
import type { Summary } from './waiting.ts'

interface Row<Kind = Command | Creation> {
  n: number
  session: string
  sender: string
  command: Kind
  device: string
  acked: boolean
  revoked: boolean
}

const OPEN = `owner = $1 AND command IS NOT NULL AND NOT ${ABANDONED}`
/** These stop or unblock the agent, so they do not wait behind a command that is to be tried again. */
const NEVER_HELD: Command['type'][] = ['interrupt', 'stop_task', 'answer']

export class CommandTaker {
  readonly #app: FastifyInstance
  readonly #deps: WritingDeps
  /** The sessions whose rows are being run, each with whether more may have come since. */
  readonly #draining = new Map<string, boolean>()
  readonly takeUploads = coalesce(() => takeUploads(this.#app, this.#deps.fleet))

  constructor(app: FastifyInstance, deps: WritingDeps) {
    this.#app = app
    this.#deps = deps
    const { fleet } = deps
    const look = coalesce(async () => {
      const sql = `SELECT DISTINCT session FROM commands WHERE ${OPEN}`
      for (const { session } of await fleet.query<Row>(sql, [fleet.id])) void this.#drain(session).catch(fleet.report)
    })
    fleet.listen('commands', (owner = fleet.id) => owner === fleet.id && void look().catch(fleet.report))
  }

  /** Sessions do not wait for each other. */
  async #drain(session: string) {
    if (this.#draining.has(session)) return void this.#draining.set(session, true)
    try {
      do {
        this.#draining.set(session, false)
        await this.#runInOrder(session)
      } while (this.#draining.get(session))
    } finally {
      this.#draining.delete(session)
    }
  }

  async #runInOrder(session: string) {
    const { fleet } = this.#deps
    const sql = `SELECT n, session, sender, command, device, acked, ${FROM_REVOKED_DEVICE} AS revoked
      FROM commands WHERE ${OPEN} AND session = $2 AND n > $3 ORDER BY n LIMIT 1`
    for (let after = 0, blocked = false; ;) {
      const [row] = await fleet.query<Row>(sql, [fleet.id, session, after])
      if (!row || this.#app.lifecycle.closing) return
      after = row.n
      const { command } = row
      if (command.type === 'create') await this.#create({ ...row, command })
      else if (!blocked || NEVER_HELD.includes(command.type))
        blocked = !(await this.#run({ ...row, command })) || blocked
    }
  }

  /** It rejects if the row stays, since nothing can run before it. */
  async #create(row: Row<Creation>) {
    const { session, command } = row
    const { lifecycle, storage } = this.#app
    // A repeat of the request may have made it here already. And a checkout leaves time to delete it elsewhere.
    const isDeleted = () => deletionsIn(storage).hasAny(session)
    if (!(await isDeleted())) {
      await this.#make(row)
      if (await isDeleted()) await lifecycle.delete(session, { wait: false }).catch(unlessDeleted)
    }
    await this.#finish(row, { type: 'ack', id: command.id })
  }

  async #make(row: Row<Creation>) {
    const { n, session, command } = row
    try {
      await this.#checkSender(row)
      await makePlanned(this.#app, command)
    } catch (error) {
      if (this.#app.lifecycle.closing) throw error
      const refusal = asRefusal(error, this.#app.log)
      if (refusal.code === 'server_stopping') throw refusal
      await makeRefused(this.#app, session, command, refusal)
      // A message that waits is refused next, with the cause and its words.
      const sql = 'SELECT summary FROM commands WHERE session = $1 AND n > $2 AND command IS NOT NULL'
      const later = await this.#deps.fleet.query<{ summary: Summary }>(sql, [session, n])
      if (!later.some(({ summary }) => summary.type === 'send')) await this.#tellUser(row, refusal)
    }
  }

  /** Resolves with false if the row stays, to be tried again. */
  async #run(row: Row<Command>) {
    const { session, sender, command } = row
    let ack: Ack
    try {
      await this.#checkSender(row)
      if (command.type === 'send' && command.attachments?.length) await this.takeUploads()
      // A newer member may have passed on a command that this one does not know.
      ack = await this.#app.lifecycle.command(session, parseCommand(command), sender)
    } catch (error) {
      const refusal = asRefusal(error, this.#app.log)
      if (await this.#tellSender(row, refusal)) return true
      if (refusal.retry) return false
      ack = await this.#tellUser(row, refusal)
    }
    await this.#finish(row, ack)
    return true
  }

  async #finish({ n, session }: Row, ack: Ack) {
    const { fleet, copied } = this.#deps
    await copied(session)
    await fleet.query(
      `WITH done AS (UPDATE commands SET command = NULL, summary = NULL, ack = $2 WHERE n = $1 RETURNING session, acked)
       SELECT pg_notify('outcomes', session), CASE WHEN acked THEN pg_notify('waiting', '') END FROM done`,
      [n, toJson(ack)],
    )
  }

  /** This machine may know of a revocation that the database does not yet. What has run already stays so. */
  async #checkSender({ session, command, device, acked, revoked }: Row) {
    const { devices, log } = this.#app.storage
    if (!acked || !(revoked || (await devices.revoked()).includes(device))) return
    if (command.type === 'create' || !(await log.receipt(session, command.id))) throw deviceRevoked()
  }

  /** Resolves with false if the sender has had its ack, and waits no more. */
  async #tellSender({ n }: Row, refusal: Refusal) {
    const { query } = this.#deps.fleet
    await query(
      `WITH told AS (UPDATE commands SET command = NULL, summary = NULL, refusal = $2 WHERE n = $1 AND NOT acked RETURNING session)
       SELECT pg_notify('outcomes', session) FROM told`,
      [n, toJson(flatten(refusal))],
    )
    return (await query('SELECT FROM commands WHERE n = $1 AND command IS NOT NULL', [n])).length === 0
  }

  /** Logs the refusal with what the user wrote. That is the command's receipt, so a repeat cannot run after all. */
  async #tellUser({ session, sender, command }: Row, { code, message }: Refusal): Promise<Ack> {
    const ack: Ack = { type: 'ack', id: command.id }
    if (code === 'message_cancelled' || (code === 'device_revoked' && command.type !== 'send')) return ack
    const files = (command.type === 'send' && command.attachments) || undefined
    const words = (command.type !== 'create' && wordsOf(command)) || undefined
    const attachments = files?.map(({ name, blob }) => name ?? blob)
    const event = notice('command_refused', {
      command: command.type,
      commandId: command.id,
      by: sender,
      error: code,
      detail: message,
      words,
      attachments,
    })
    try {
      const live = await this.#app.lifecycle.open(session)
      return await live.change(
        async (edit) =>
          (await this.#app.storage.log.receipt(session, command.id)) ??
          (edit.receipt = { ...ack, eventPos: edit.log(event).pos }),
      )
    } catch (error) {
      if (!isSessionGone(error)) throw error
      if (words) await this.#app.notifications.announceUndelivered(words)
      return ack
    }
  }
}
