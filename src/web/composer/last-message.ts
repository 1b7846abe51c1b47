import type { Conversation } from '../../client/index.ts'

/** The whole text of the newest message, whether it is still on its way, queued or sent. */
export async function lastMessage(conversation: Conversation) {
  const { outbox, queue, items, head, hasNewer } = conversation.view
  const unsent = outbox.at(-1)
  if (unsent) return unsent.command.text
  const sent = hasNewer ? undefined : items.findLast((item) => item.kind === 'user_message')?.event
  const newest = queue.reduce<typeof sent | (typeof queue)[number]['event']>(
    (best, { event }) => (event.pos > (best?.pos ?? 0) ? event : best),
    sent,
  )
  const ended = items.findLast(({ kind }) => kind === 'turn_end')?.pos
  const message = newest
    ? conversation.loadWhole(newest)
    : conversation.promptOf((!conversation.view.running && ended) || head)
  return (await message)?.text ?? ''
}
