import { useEffect } from 'preact/hooks'
import { isUnread } from '../../../lib/session-state.ts'
import type { ConversationView } from '../../client/index.ts'
import { markRead } from '../../client/read-mark.ts'
import { ACTIVITY_EVENTS, isAttending, onScreen } from '../notifications/presence.ts'
import type { Server } from '../server.ts'

const NEAR_END_PX = 150
const RETRY_MS = 3000

function endIsInSight() {
  const scroller = document.querySelector('main .transcript')
  return !!scroller && scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PX
}

/** Says what the conversation on screen has shown. It is read once its end is in sight, with someone there to see it. */
export function useSeen(server: Server, id: string, { live, head, hasNewer, session }: ConversationView) {
  const outcomePos = session?.outcomePos
  useEffect(() => void (onScreen.value = { id, live, head, outcomePos }), [live, head, outcomePos])
  useEffect(() => () => void (onScreen.peek()?.id === id && (onScreen.value = undefined)), [])

  const unread = live && !hasNewer && session && isUnread(session) && head >= outcomePos! ? session : undefined
  useEffect(() => {
    if (!unread) return
    let triedAt = 0
    function mark() {
      if (Date.now() - triedAt < RETRY_MS || !isAttending() || !endIsInSight()) return
      triedAt = Date.now()
      void markRead(server.client, unread!)
    }
    const listening = new AbortController()
    for (const name of [...ACTIVITY_EVENTS, 'scroll', 'visibilitychange'])
      addEventListener(name, mark, { signal: listening.signal, capture: true, passive: true })
    // The transcript may be drawn later than this runs, and then need no scrolling.
    const looking = setInterval(mark, 300)
    mark()
    return () => {
      listening.abort()
      clearInterval(looking)
    }
  }, [!!unread, outcomePos])
}
