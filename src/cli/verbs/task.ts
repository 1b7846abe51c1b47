import { randomUUID } from 'node:crypto'
import { safeLine } from '../../../lib/safe-text.ts'
import { oneLine } from '../../../lib/text.ts'
import { note, print, printJson } from '../output.ts'
import { shortId } from '../text/sessions.ts'
import { readAttachments } from './files.ts'
import { create, describeNew, type NewOptions } from './new.ts'
import type { Verb } from './run.ts'
import { deliver, textOf } from './send.ts'
import { awaitTurn, EXIT_CODES, type WaitOptions } from './wait.ts'

type TaskOptions = NewOptions & WaitOptions & { folder?: string; attach?: string[] }

/** `holdfast run`: a new session with its first message. */
export const task: Verb<TaskOptions> = async (machines, words, options) => {
  const files = await readAttachments(options.attach)
  const text = await textOf(words)
  const { id = randomUUID(), folder = '.' } = options
  // Files can be uploaded only to a session that exists.
  const first = files.length > 0 ? { title: options.title ?? oneLine(text, 80) } : { text }
  const found = await create(machines, folder, { ...options, ...first, id })
  const { machine, session } = found
  // Where the server has the message already, this gets its receipt.
  const { ack, cause } = await deliver(
    machine,
    id,
    machine.client.command(session.id, { type: 'send', id, text }, files),
  )
  const waits = ack && options.wait
  if (!options.json) {
    if (waits) note(`${session.away ? 'Made' : 'Started'} ${shortId(session)}.`)
    else print(safeLine(session.id))
    describeNew(session, options)
  }
  if (waits) return awaitTurn(found, { from: 1, messageId: id }, options)
  if (options.json) printJson(session)
  if (ack) return
  process.exitCode = EXIT_CODES.unsent
  note(`${cause} The task waits in the outbox, and goes with the next command that gets through.`)
}
