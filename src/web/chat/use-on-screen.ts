import { useEffect } from 'preact/hooks'
import type { ConversationView } from '../../client/index.ts'
import type { Server } from '../server.ts'
import { onScreen } from './session-screen.tsx'

/** Keeps `onScreen` current for as long as this conversation shows. */
export function useOnScreen(server: Server, id: string, { live, head, hasNewer, session }: ConversationView) {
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
