import type { Command } from '../../schemas/commands.ts'
import type { Ack } from '../../schemas/frames.ts'
import { applyCommand, type Facts } from './command-rules.ts'
import type { Context } from './context.ts'
import type { LiveSession } from './live-session.ts'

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
  const unwatch = live.watch({ update() {} })
  const run = async () => {
    for (const extension of extensions) await extension.preparing?.(live, command)
  }
  const prepared = (preparations.get(live) ?? Promise.resolve()).then(run, run).finally(unwatch)
  preparations.set(live, prepared)
  return prepared
}

/** Runs a client's command once: its receipt is committed with its events, and a repeat gets that receipt. */
export async function runCommand(context: Context, live: LiveSession, command: Command, by: string): Promise<Ack> {
  const { storage, preferences } = context
  const { id } = live.state.session
  const facts: Facts = {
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
    await applyCommand(change, command, by, facts)
    if (command.type === 'configure' && (command.mode || command.model))
      await preferences.rememberChoices(change.session)
    return (change.receipt = { type: 'ack', id: command.id, eventPos: change.events[0]?.pos })
  })
}
