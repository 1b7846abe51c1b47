import { signal } from '@preact/signals'
import { useEffect } from 'preact/hooks'
import { randomId } from '../../client/index.ts'
import { onScreen } from '../chat/session-screen.tsx'
import type { Server } from '../server.ts'

/** Less than a phone takes to lock itself, which would otherwise pass for the user leaving. */
const COUNTS_FOR_MS = 25_000
/** How long someone may go on reading without touching anything. */
const READS_FOR_MS = 120_000
const REPORT_EVERY_MS = 5000
const RENEW_EVERY_MS = 15_000
/** Not `scroll`, which a streaming reply causes too. */
export const ACTIVITY_EVENTS = ['pointerdown', 'pointermove', 'touchmove', 'wheel', 'keydown', 'input']

let activeAt = Date.now()
for (const name of [...ACTIVITY_EVENTS, 'hashchange'])
  addEventListener(name, () => (activeAt = Date.now()), { capture: true, passive: true })
addEventListener('visibilitychange', () => document.hidden || (activeAt = Date.now()), { capture: true })

/** The user has just done something in the app, so what is on screen is being seen. */
export const isAttending = (withinMs = COUNTS_FOR_MS) => !document.hidden && Date.now() - activeAt < withinMs

/** A new object each time that the user is found to be looking at a conversation. */
export const lookedAt = signal<{ id: string }>()

/**
 * Holds back a session's notifications while its user is on any of its screens. Only what was in the conversation when
 * they did something counts as seen, so an ending that never arrived, or that nobody was there for, still notifies.
 */
export function usePresence(server: Server, sessionId: string) {
  useEffect(() => {
    const page = randomId()
    let [seen, reportedAt, looking] = [0, 0, false]
    const shown = () => (onScreen.peek()?.id === sessionId ? onScreen.peek() : undefined)
    const isLive = () => shown()?.live ?? server.sessions.view.live

    function report(now: boolean) {
      if (now ? !isLive() || document.hidden : !looking) return
      looking = now
      reportedAt = now ? Date.now() : 0
      // A lost report costs only an extra notification, or a late one.
      server.client.reportPresence({ page, seen, ...(now && { sessionId, forMs: COUNTS_FOR_MS }) }).catch(() => {})
    }
    function acted() {
      const { live, head = 0, session } = shown() ?? {}
      const isNews = live && (session?.outcomePos ?? 0) > seen && head > seen
      if (live) seen = head
      if (!isNews && Date.now() - reportedAt < REPORT_EVERY_MS) return
      if (live) lookedAt.value = { id: sessionId }
      report(true)
    }

    /** Hiding the page sooner than a phone locks itself is the user's own doing. */
    function hid() {
      if (shown()?.live && Date.now() - activeAt < COUNTS_FOR_MS) seen = shown()!.head
      report(false)
    }

    const listening = new AbortController()
    const options = { signal: listening.signal, capture: true, passive: true }
    for (const name of ACTIVITY_EVENTS) addEventListener(name, acted, options)
    addEventListener('visibilitychange', () => (document.hidden ? hid() : acted()), options)

    // Opening the session counts once it shows. A reconnect hours later does not.
    let wasLive: boolean | undefined | null = null
    const stopWatching = onScreen.subscribe(() => {
      if (wasLive === (wasLive = shown()?.live) || !isAttending(REPORT_EVERY_MS)) return
      reportedAt = 0
      acted()
    })
    // A card holds up the agent, so it does not wait for someone who may only be reading.
    const renewing = setInterval(() => {
      if (looking && isAttending(READS_FOR_MS) && server.session(sessionId)?.status !== 'waiting') report(true)
    }, RENEW_EVERY_MS)

    return () => {
      listening.abort()
      stopWatching()
      clearInterval(renewing)
      report(false)
    }
  }, [server, sessionId])
}
