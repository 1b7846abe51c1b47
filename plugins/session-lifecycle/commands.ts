import type { Command } from '../../schemas/commands.ts'
import type { Ack } from '../../schemas/frames.ts'
import type { Session } from '../../schemas/session.ts'
import { KeyedQueue } from '../../lib/queues.ts'
import { asRefusal, Refusal } from '../../lib/refusal.ts'
import { applyCommand, keysAbout, stopsTurn, type Lookups } from './rules/commands.ts'
import type { Context } from './context.ts'
import type { LiveSession } from './live-session.ts'
import { NO_CONTROLS } from './preferences.ts'
import { isQuiet } from './rules/state.ts'
import { releaseDue } from './rules/turns.ts'

const WITHDRAW_WAIT_MS = 3000

const isHanded = (live: LiveSession, messageId: string) =>
  live.state.work.queue.some(({ id, stage }) => id === messageId && stage === 'handed')

/** Asks the agent for a steer back, and waits a moment for it to return the message or to take it. */
async function withdraw(live: LiveSession, messageId: string) {
  const handed = () => isHanded(live, messageId)
  await live.change((change) => handed() && change.order({ type: 'withdraw', messageId }))
  await live.until(() => !handed(), WITHDRAW_WAIT_MS)
}

/** A session's commands are prepared one at a time, so that they keep their order. */
const preparations = new KeyedQueue<LiveSession>()

async function lookUp({ storage, preferences }: Context, session: Session, command: Command): Promise<Lookups> {
  const attachments = (command.type === 'send' && command.attachments) || []
  const blobs = await Promise.all(attachments.map(({ blob }) => storage.blobs.info(session.id, blob)))
  return {
    known: await storage.log.known(session.id, keysAbout(command)),
    blobs: blobs.filter((info) => info !== undefined),
    controls: command.type === 'configure' ? await preferences.controls(session) : NO_CONTROLS,
  }
}

function prepare({ extensions }: Context, live: LiveSession, command: Command) {
  const all = async () => {
    for (const extension of extensions) await extension.preparing?.(live, command)
  }
  return preparations.run(live, all).finally(live.hold())
}

/** For work that no command starts. Extensions prepare for it as for a queue that starts to move. */
export const prepareForWork = (context: Context, live: LiveSession) =>
  prepare(context, live, { type: 'resume_queue', id: 'work' })

/** Lets the messages whose time has come go. */
export async function sendDue(context: Context, live: LiveSession) {
  await prepareForWork(context, live)
  await live.change((change) => context.closing || releaseDue(change))
}

/** The command's receipt is committed with its events, and a repeat gets that receipt. */
async function commitOnce(context: Context, live: LiveSession, command: Command, by: string): Promise<Ack> {
  const { storage, preferences, extensions } = context
  await prepare(context, live, command)
  const removed = command.type === 'cancel' ? command.messageId : command.type === 'send' && command.replaces
  if (removed && isHanded(live, removed)) await withdraw(live, removed)
  return live.change(async (change) => {
    const receipt = await storage.log.receipt(live.session.id, command.id)
    if (receipt) return receipt
    // A Stop that could not be stored may have put events of its own first.
    const first = change.events.length
    for (const extension of extensions) await extension.commanded?.(change, command)
    applyCommand(change, command, by, await lookUp(context, live.session, command))
    for (const extension of extensions) await extension.accepted?.(change, command, by)
    if (command.type === 'configure' && (command.mode || command.model || command.effort))
      await preferences.rememberChoices(change.session)
    return (change.receipt = { type: 'ack', id: command.id, eventPos: change.events[first]?.pos })
  })
}

/** Runs a client's command once. A Stop reaches the agent even when nothing can be stored, but then gets no ack. */
export async function runCommand(context: Context, live: LiveSession, command: Command, by: string): Promise<Ack> {
  try {
    return await commitOnce(context, live, command, by)
  } catch (error) {
    if (command.type !== 'interrupt' || isQuiet(live.state) || !stopsTurn(live.state.work, command)) throw error
    const { statusCode, code, message } = asRefusal(error, context.log)
    if (statusCode < 500) throw error
    live.stopUnstored()
    throw new Refusal(statusCode, code, `The agent is being stopped, but that cannot be recorded yet. ${message}`, {
      retry: true,
    })
  }
}
