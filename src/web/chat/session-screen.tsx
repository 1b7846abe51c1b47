// A session's screen. Its code is half of the app and the list needs none of it, so it is fetched apart.
import { signal, useComputed } from '@preact/signals'
import { useLayoutEffect, useState } from 'preact/hooks'
import type { Conversation, ConversationView } from '../../client/index.ts'
import type { ScreenProps, Server } from '../server.ts'
import { lazy } from '../ui/lazy.tsx'

export const Chat = lazy(() => import('./chat.tsx'))
const WaitingTask = lazy(() => import('../sessions/waiting-task.tsx'))

/** The first replay is small, since no card can be answered until it ends. More is then fetched to fill the screen. */
const FIRST_BYTES = 12 * 1024

type Shown = { server: Server; id: string } & Pick<ConversationView, 'live' | 'head' | 'hasNewer' | 'session'>

/** The conversation on screen. Presence and read marks follow it, and load after the first screen. */
export const onScreen = signal<Shown>()

const open = (server: Server, id: string) => server.client.open(id, { tail: FIRST_BYTES })

let early: { server: Server; conversation: Conversation } | undefined

/** Opens a session before its screen can be drawn. Call the result after that, to close it if no screen took it. */
export function openEarly(server: Server, id: string) {
  early = { server, conversation: open(server, id) }
  void Chat.preload()
  return () => takeEarly()?.close()
}

function takeEarly() {
  const conversation = early?.conversation
  early = undefined
  return conversation
}

/** The socket connects while the code loads. */
function OpenSession(props: ScreenProps) {
  const { server, id } = props
  const [conversation] = useState(() =>
    early?.server === server && early.conversation.id === id ? takeEarly()! : open(server, id),
  )
  useLayoutEffect(() => () => conversation.close(), [])
  return <Chat {...props} conversation={conversation} />
}

/** A session that is still in the outbox has no conversation to open yet. */
export function SessionScreen(props: ScreenProps) {
  const task = useComputed(() => props.server.waitingTasks().find(({ id }) => id === props.id)).value
  return task ? <WaitingTask server={props.server} task={task} /> : <OpenSession {...props} />
}
