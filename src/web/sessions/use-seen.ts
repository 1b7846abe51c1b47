import { useEffect } from 'preact/hooks'
import type { ConversationView } from '../../client/index.ts'
import { onScreen } from '../chat/session-screen.tsx'
import type { Server } from '../server.ts'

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
