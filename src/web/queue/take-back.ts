// Cancelling a message puts what was written back in the message box.
import type { EventOf, OutgoingMessage, Upload } from '../../client/index.ts'
import type { ChatContext } from '../chat/context.ts'
import { SLOW_MS } from '../ui/async.ts'

/** Begins the id of the message that "Continue at" sends, which the user did not write. */
export const CONTINUE_PREFIX = 'continue:'

type Written = { id: string; text: string; attachments?: { blob: string; name?: string }[] }

export async function putInDraft(
  { server, conversation }: ChatContext,
  { id, text, attachments }: Written,
  files: Upload[] = [],
) {
  if (id.startsWith(CONTINUE_PREFIX)) return
  const draft = server.draft(conversation.id)
  draft.append(text)
  draft.attach(files)
  if (attachments) draft.attach(await server.asUploads(conversation.id, attachments))
}

/**
 * False if the server says at once that the agent already has the message. It is not waited for any longer, since a
 * cancel outlives this page in the outbox, and the text would then be lost.
 */
const goesThrough = (cancel: Promise<unknown>) =>
  Promise.race([
    cancel.then(
      () => true,
      () => false,
    ),
    new Promise((resolve) => setTimeout(resolve, SLOW_MS, true)),
  ])

export async function cancelQueued(chat: ChatContext, event: EventOf<'message_queued'>) {
  if (await goesThrough(chat.conversation.cancel(event.id)))
    await putInDraft(chat, await chat.conversation.loadWhole(event))
}

/** For one that waits for its machine. It is fetched first, since the server does not keep a cancelled one. */
export async function cancelWaiting(chat: ChatContext, id: string) {
  const written = await chat.conversation.waitingMessage(id)
  if (await goesThrough(chat.conversation.cancel(id))) await putInDraft(chat, { id, ...written })
}

export async function cancelUnsent(chat: ChatContext, { id, command, files }: OutgoingMessage) {
  const uploads = files.map(({ data, mime, name }) => ({ data, mime, name }))
  if (await goesThrough(chat.server.client.discard(id))) await putInDraft(chat, command, uploads)
}
