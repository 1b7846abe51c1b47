import { signal } from '@preact/signals'
import { useEffect } from 'preact/hooks'
import type { ConversationView } from '../../client/index.ts'
import type { Server } from '../server.ts'

type Shown = { server: Server; id: string } & Pick<ConversationView, 'live' | 'head' | 'hasNewer' | 'session'>

/** The conversation on screen. Presence and read marks follow it, and load after the first screen. */
export const onScreen = signal<Shown>()

export function useSeen(server: Server, id: string, { live, head, hasNewer, session }: ConversationView) {
  useEffect(
    () => void (onScreen.value = { server, id, live, head, hasNewer, session }),
    [live, head, hasNewer, session],
  )
  useEffect(
    () => () => {
      if (onScreen.peek()?.id === id) onScreen.value = undefined
    },
    [],
  )
}
