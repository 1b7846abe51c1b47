import { sendsAt } from '../../../lib/display/queue.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import { MAX_COMMAND_BYTES } from '../../../schemas/limits.ts'
import { randomId, type Ack, type NewCommand } from '../../client/index.ts'
import { within, type FoundSession, type Machine } from '../machines/machine.ts'
import type { Machines } from '../machines/machines.ts'
import { note, printJson } from '../output.ts'
import { readAttachments } from './files.ts'
import type { PrintOptions, Verb } from './run.ts'
import { awaitTurn, EXIT_CODES, type WaitOptions } from './wait.ts'

const TIMEOUT_MS = 15_000
/** For a command that the server has put off, such as on a full disk. */
const RETRY_TIMEOUT_MS = 1000

async function readInput() {
  if (process.stdin.isTTY) note('Type the message, then press Ctrl-D.')
  const chunks: Buffer[] = []
  let bytes = 0
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk)
    if ((bytes += chunk.length) > MAX_COMMAND_BYTES)
      throw new Error(
        `A message can be ${MAX_COMMAND_BYTES / 2 ** 20} MB at most. Put it in a file, and name the file.`,
      )
  }
  const input = Buffer.concat(chunks)
  try {
    // Windows PowerShell writes UTF-16.
    const encoding = input[0] === 0xff && input[1] === 0xfe ? 'utf-16le' : 'utf-8'
    return new TextDecoder(encoding, { fatal: true }).decode(input).replace(/\r?\n$/, '')
  } catch {
    throw new Error('Standard input is not UTF-8 text. Convert it, with iconv for example.')
  }
}

/** A `-` after the words adds standard input to them. */
export async function textOf(words: string[]) {
  const piped = words.length === 0 || words.at(-1) === '-'
  const parts = piped ? [words.slice(0, -1).join(' '), await readInput()] : [words.join(' ')]
  const text = parts.filter(Boolean).join('\n\n')
  if (!text.trim()) throw new Error('The message is empty. Give it as an argument, or pipe it in.')
  return text
}

const entryOf = ({ client }: Machine, id: string) => client.view.outbox.find((entry) => entry.id === id)

/** Waits for the ack of an entry of the outbox. Without one, `cause` says why it is still there. */
export async function deliver(machine: Machine, id: string, acked: Promise<Ack>, patience = TIMEOUT_MS) {
  const blocked = machine.client.until(() => entryOf(machine, id)?.blocked).then(() => undefined)
  const ack = await machine.use(() => within(patience, Promise.race([acked, blocked])))
  const entry = entryOf(machine, id)
  const cause = entry?.blocked
    ? 'An earlier message to this session was refused, and must first be retried or discarded.'
    : (entry?.problem?.message ?? machine.explain({ code: 'unreachable' }))
  return { ack, cause }
}

/** For a command that must not wait in the outbox, because it would be a surprise later. */
export async function commandNow({ machine, session, stale }: FoundSession, command: NewCommand) {
  const id = randomId()
  return machine.use(async (client) => {
    if (stale) throw machine.problem
    const acked = client.command(session.id, { ...command, id })
    const putOff = client.until(() => entryOf(machine, id)?.problem).then(() => within(RETRY_TIMEOUT_MS, acked))
    try {
      const ack = await within(TIMEOUT_MS, Promise.race([acked, putOff]))
      if (ack) return ack
      const unknown = `${machine.name} did not answer. See \`holdfast list\` for whether it took effect.`
      throw new Error(entryOf(machine, id)?.problem?.message ?? unknown)
    } finally {
      // The user is told here of a refusal, so it need not be kept.
      await client.discard(id)
    }
  })
}

/** If the local server hangs, a session that this device has never listed is known only by what the user typed. */
const findOrAssumeLocal = (machines: Machines, prefix: string) =>
  machines.find(prefix, { start: true }).then(
    (found) => ({ found, machine: found.machine, sessionId: found.session.id }),
    (error: { code?: string }) => {
      if (error.code !== 'unreachable') throw error
      return { found: undefined, machine: machines.local, sessionId: prefix.toLowerCase() }
    },
  )

export const send: Verb<WaitOptions & { steer?: boolean; attach?: string[]; at?: number }> = async (
  machines,
  [prefix = '', ...words],
  options,
) => {
  const files = await readAttachments(options.attach)
  const text = files.length > 0 && words.length === 0 ? '' : await textOf(words)
  const { found, machine, sessionId } = await findOrAssumeLocal(machines, prefix)
  const id = randomId()
  const started = Date.now()
  const waits = found && options.wait
  const patience = waits ? (options.timeout ?? Infinity) : found && !found.stale ? TIMEOUT_MS : 0
  if (waits && found.stale) note(`${machine.explain(machine.problem)} Waiting for it.`)
  const { at } = options
  const delivery = options.steer ? 'steer' : undefined
  const acked = machine.client.command(sessionId, { type: 'send', id, text, delivery, at }, files)
  const { ack, cause } = await deliver(machine, id, acked, patience).catch((error: Error) => {
    // The script is told, so it is the script's to send again.
    void machine.client.discard(id)
    throw error
  })
  const later = ack && at !== undefined && at > Date.now()
  if (later && !options.json) note(`${sendsAt(at)}.`)
  const kept = ack && ack.eventPos === undefined && found?.session.away
  const runs = later ? 'If it is not back by then, the message waits for it.' : 'The message runs when it is back.'
  if (kept && !options.json) note(`${safeLine(found.session.machine)} is away. ${runs}`)
  const left = options.timeout && Math.max(0, options.timeout - (Date.now() - started))
  if (ack && waits) return awaitTurn(found, { from: found.session.head, messageId: id }, { ...options, timeout: left })

  if (entryOf(machine, id)?.unsaved) throw new Error(`${cause} The message cannot be kept in ${machines.data} either.`)
  if (!ack) process.exitCode = EXIT_CODES.unsent
  if (options.json)
    printJson({
      outcome: kept ? 'waiting' : later ? 'scheduled' : ack ? 'sent' : 'unsent',
      sessionId,
      messageId: id,
      at,
    })
  else if (!ack) note(`${cause} The message waits in the outbox, and goes with the next command that gets through.`)
}

export const interrupt: Verb<PrintOptions> = async (machines, [prefix = ''], { json }) => {
  // Taken first: this very command sends them, maybe before it has found the session.
  await machines.outboxesRead()
  const unsent = machines.all.flatMap(({ client }) => client.view.outbox)
  const found = await machines.find(prefix)
  const { id, head, running, background, nextSendAt } = found.session
  const holds = unsent
    .filter(({ sessionId, command, state }) => sessionId === id && command.type === 'send' && state === 'pending')
    .map((entry) => entry.id)
  await commandNow(found, { type: 'interrupt', seen: head, holds })
  if (json) printJson({ sessionId: id, wasRunning: running })
  else if (found.session.away) note(`${safeLine(found.session.machine)} is away. It gets the Stop when it is back.`)
  else if (nextSendAt) note('Its messages for later are paused too, until `holdfast resume`.')
  else if (!running && !background && holds.length === 0) note('Nothing was running.')
}

export const resume: Verb<object> = async (machines, [prefix = '']) => {
  await commandNow(await machines.find(prefix), { type: 'resume_queue' })
}
