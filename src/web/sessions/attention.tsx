import { useEffect } from 'preact/hooks'
import { isUnread } from '../../../lib/session-state.ts'
import { markRead } from '../../client/read-mark.ts'
import { onScreen } from '../chat/session-screen.tsx'
import { ACTIVITY_EVENTS, isAttending, usePresence } from '../notifications/presence.ts'
import type { Server } from '../server.ts'

const NEAR_END_PX = 150
const RETRY_MS = 3000

function endIsInSight() {
  const scroller = document.querySelector('main .transcript')
  return !!scroller && scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PX
}

/** The conversation on screen is read once its end is in sight, with someone there to see it. */
function useReadMark() {
  const { server, id, live, head = 0, hasNewer, session } = onScreen.value ?? {}
  const outcomePos = session?.outcomePos
  const unread = live && !hasNewer && session && isUnread(session) && head >= outcomePos! ? session : undefined
  useEffect(() => {
    if (!unread) return
    let triedAt = 0
    function mark() {
      if (Date.now() - triedAt < RETRY_MS || !isAttending() || !endIsInSight()) return
      triedAt = Date.now()
      void markRead(server!.client, unread!)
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
  }, [id, !!unread, outcomePos])
}

/** Tells the server that its user is on a screen of this session, and what they have seen. It renders nothing. */
export default function Attention({ server, id }: { server: Server; id: string }) {
  usePresence(server, id)
  useReadMark()
  return null
}
