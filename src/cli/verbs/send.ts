import { MAX_COMMAND_BYTES } from '../../../schemas/limits.ts'
import { randomId, type NewCommand } from '../../client/index.ts'
import { within, type Found } from '../machines/machine.ts'
import { note, printJson } from '../output.ts'
import type { Printing, Verb } from './run.ts'
import { awaitTurn, EXIT_CODES, type Waiting } from './wait.ts'

const PATIENCE_MS = 15_000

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
async function textOf(words: string[]) {
  const piped = words.length === 0 || words.at(-1) === '-'
  const parts = piped ? [words.slice(0, -1).join(' '), await readInput()] : [words.join(' ')]
  const text = parts.filter(Boolean).join('\n\n')
  if (!text.trim()) throw new Error('The message is empty. Put it after the id, or pipe it in.')
  return text
}

/** For a command that must not wait in the outbox, because it would be a surprise later. */
export async function commandNow({ machine, session, stale }: Found, command: NewCommand) {
  const id = randomId()
  return machine.use(async (client) => {
    if (stale) throw machine.problem
    const ack = await within(PATIENCE_MS, client.command(session.id, { ...command, id }))
    if (ack) return ack
    const { problem } = client.view.outbox.find((entry) => entry.id === id) ?? {}
    client.discard(id)
    throw new Error(
      problem?.message ?? `${machine.name} did not answer. See \`holdfast list\` for whether it took effect.`,
    )
  })
}

export const send: Verb<Waiting & { steer?: boolean }> = async (machines, [prefix = '', ...words], options) => {
  const text = await textOf(words)
  const found = await machines.find(prefix, { start: true })
  const { machine, session, stale } = found
  const id = randomId()
  const started = Date.now()
  const patience = options.wait ? options.timeout : stale ? 0 : PATIENCE_MS
  if (stale && options.wait) note(`${machine.explain(machine.problem)} Waiting for it.`)
  const ack = await machine.use((client) => {
    const sent = client.command(session.id, { type: 'send', id, text, delivery: options.steer ? 'steer' : undefined })
    return (patience === undefined ? sent : within(patience, sent)).catch((error: { code: string }) => {
      // The script is told, so it is the script's to send again.
      client.discard(id)
      throw error
    })
  })
  const left = options.timeout && Math.max(0, options.timeout - (Date.now() - started))
  if (ack && options.wait) return awaitTurn(found, { from: session.head, messageId: id }, { ...options, timeout: left })

  const entry = machine.client.view.outbox.find((each) => each.id === id)
  const cause = entry?.problem?.message ?? machine.explain({ code: 'unreachable' })
  if (entry?.unsaved) throw new Error(`${cause} The message cannot be kept in ${machines.data} either.`)
  if (!ack) process.exitCode = EXIT_CODES.unsent
  if (options.json) printJson({ outcome: ack ? 'sent' : 'unsent', sessionId: session.id, messageId: id })
  else if (!ack) note(`${cause} The message waits in the outbox, and goes with the next command that gets through.`)
}

export const interrupt: Verb<Printing> = async (machines, [prefix = ''], { json }) => {
  const found = await machines.find(prefix)
  const { id, head, running, background } = found.session
  await commandNow(found, { type: 'interrupt', seen: head })
  if (json) printJson({ sessionId: id, wasRunning: running })
  else if (!running && !background) note('Nothing was running.')
}

export const resume: Verb<object> = async (machines, [prefix = '']) => {
  await commandNow(await machines.find(prefix), { type: 'resume_queue' })
}
