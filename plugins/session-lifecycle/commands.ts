import type { Command } from '../../schemas/commands.ts'
import type { Ack } from '../../schemas/frames.ts'
import { asRefusal, Refusal } from '../../lib/refusal.ts'
import { applyCommand, stopsTurn, type Lookups } from './rules/commands.ts'
import type { Context } from './context.ts'
import type { LiveSession } from './live-session.ts'
import { isQuiet } from './rules/state.ts'

const WITHDRAW_WAIT_MS = 3000

const isHanded = (live: LiveSession, messageId: string) =>
  live.state.work.queue.some(({ id, stage }) => id === messageId && stage === 'handed')

/** Asks the agent for a steer back, and waits a moment for it to return the message or to take it. */
async function withdraw(live: LiveSession, messageId: string) {
  const handed = () => isHanded(live, messageId)
  await live.change((change) => handed() && change.order({ type: 'withdraw', messageId }))
  if (!handed()) return
  await new Promise<void>((resolve) => {
    const timer = setTimeout(done, WITHDRAW_WAIT_MS)
    const unwatch = live.watch({ update: () => handed() || done() })
    function done() {
      clearTimeout(timer)
      unwatch()
      resolve()
    }
  })
}

/** Each session's newest preparation. The next one waits for it, so that commands keep their order. */
const preparations = new WeakMap<LiveSession, Promise<unknown>>()

function prepare({ extensions }: Context, live: LiveSession, command: Command) {
  const release = live.hold()
  const run = async () => {
    for (const extension of extensions) await extension.preparing?.(live, command)
  }
  const prepared = (preparations.get(live) ?? Promise.resolve()).then(run, run).finally(release)
  preparations.set(live, prepared)
  return prepared
}

/** The command's receipt is committed with its events, and a repeat gets that receipt. */
async function commitOnce(context: Context, live: LiveSession, command: Command, by: string): Promise<Ack> {
  const { storage, preferences } = context
  const { id } = live.state.session
  const lookups: Lookups = {
    knows: async (key) => (await storage.log.known(id, [key])).has(key),
    blob: (blob) => storage.blobs.info(id, blob),
    controls: () => preferences.controls(live.state.session),
  }
  await prepare(context, live, command)
  if (command.type === 'cancel' && isHanded(live, command.messageId)) await withdraw(live, command.messageId)
  return live.change(async (change) => {
    const receipt = await storage.log.receipt(id, command.id)
    if (receipt) return receipt
    for (const extension of context.extensions) await extension.commanded?.(change, command)
    await applyCommand(change, command, by, lookups)
    if (command.type === 'configure' && (command.mode || command.model))
      await preferences.rememberChoices(change.session)
    return (change.receipt = { type: 'ack', id: command.id, eventPos: change.events[0]?.pos })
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
