import { delayOf, labelOf, refusalOf, wordsOf } from '../../../lib/display/commands.ts'
import { safeLine, safeText } from '../../../lib/safe-text.ts'
import type { Outgoing } from '../../client/index.ts'
import { within, type Machine } from '../machines/machine.ts'
import type { Machines } from '../machines/machines.ts'
import { note, print, printJson } from '../output.ts'
import { dim } from '../text/style.ts'
import type { PrintOptions, Verb } from './run.ts'
import { deliver } from './send.ts'
import { EXIT_CODES } from './wait.ts'

const CANCEL_PATIENCE_MS = 5000

interface OutboxEntry {
  machine: Machine
  entry: Outgoing
}

/** Every server's entries, oldest first. */
async function entriesOf(machines: Machines): Promise<OutboxEntry[]> {
  await machines.outboxesRead()
  return machines.all
    .flatMap((machine) => {
      const { outbox, refused } = machine.client.view
      // A cancel that waits is told with its message.
      const waiting = outbox.filter(({ command }) => command.type !== 'cancel')
      return [...new Set([...waiting, ...refused])].map((entry) => ({ machine, entry }))
    })
    .sort((a, b) => a.entry.createdAt - b.entry.createdAt)
}

async function findEntry(machines: Machines, prefix: string) {
  const [only, other] = (await entriesOf(machines)).filter(({ entry }) => prefix && entry.id.startsWith(prefix))
  if (other) throw new Error(`Several entries start with "${prefix}". Give more of the id.`)
  if (!only) throw new Error(`Nothing in the outbox starts with "${prefix}". \`holdfast outbox\` shows the ids.`)
  machines.refusalsTold = true
  return only
}

function stateOf(entry: Outgoing) {
  if (entry.cancelling) return 'Your message will be cancelled when the server answers.'
  if (entry.state === 'refused') return refusalOf(entry)
  if (entry.blocked) return 'Your message waits behind one that was refused.'
  return delayOf(entry) ?? `${labelOf(entry.command)}: waiting for the server.`
}

export const list: Verb<PrintOptions> = async (machines, _, { json }) => {
  await machines.outboxesRead()
  await Promise.all(machines.all.map((machine) => machine.drain()))
  const entries = await entriesOf(machines)
  machines.refusalsTold = true
  if (json) {
    const outbox = entries.map(({ machine, entry }) => {
      const { id, sessionId, command, state, problem, blocked, cancelling } = entry
      return { id, server: machine.name, sessionId, command, state, problem, blocked, cancelling }
    })
    return printJson({ outbox })
  }
  if (entries.length === 0) return note('The outbox is empty.')
  const blocks = entries.map(({ machine, entry }) => [
    '',
    dim(safeLine(`${entry.id.slice(0, 8)} · session ${entry.sessionId.slice(0, 8)} · ${machine.name}`)),
    safeLine(stateOf(entry)),
    ...[safeText(wordsOf(entry.command))].filter(Boolean),
  ])
  print(blocks.flat().slice(1))
  note('\n`holdfast outbox show ID` prints the text alone; `retry ID` sends it again; `discard ID` removes it.')
}

export const show: Verb<object> = async (machines, [prefix = '']) => {
  const words = wordsOf((await findEntry(machines, prefix)).entry.command)
  print(process.stdout.isTTY ? safeText(words) : words)
}

export const retry: Verb<object> = async (machines, [prefix = '']) => {
  const { machine, entry } = await findEntry(machines, prefix)
  await machine.probe()
  const { ack, cause } = await deliver(machine, entry.id, machine.client.retry(entry.id), machine.problem && 0)
  if (ack) return
  process.exitCode = EXIT_CODES.unsent
  note(`${cause} It waits in the outbox.`)
}

export const discard: Verb<object> = async (machines, [prefix = '']) => {
  const { machine, entry } = await findEntry(machines, prefix)
  const discarded = machine.use((client) => client.discard(entry.id)).then(() => true)
  discarded.catch(() => {})
  if (entry.state !== 'refused') await machine.probe()
  if (await within(machine.problem ? 0 : CANCEL_PATIENCE_MS, discarded)) return
  process.exitCode = EXIT_CODES.unsent
  note('It may have reached the server already. The next command that gets through cancels it there.')
}
