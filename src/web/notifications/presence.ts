import { signal } from '@preact/signals'
import { useEffect, useRef } from 'preact/hooks'
import { randomId, type ConversationView } from '../../client/index.ts'
import type { Server } from '../server.ts'

/** Less than a phone takes to lock itself, which would otherwise pass for the user leaving. */
const COUNTS_FOR_MS = 25_000
const REPORT_EVERY_MS = 5000
/** Not `scroll`, which a streaming reply causes too. */
const ACTIVITY_EVENTS = ['pointerdown', 'pointermove', 'touchmove', 'wheel', 'keydown', 'input']

/** A new object each time that the user is found to be looking at a session. */
export const lookedAt = signal<{ id: string }>()

/**
 * Holds back a session's notifications while its user is really there. The server takes a report as proof that they
 * saw what came before it, so one is sent only when they do something, and never by a timer.
 */
export function usePresence({ client }: Server, sessionId: string, { live, running }: ConversationView) {
  const state = useRef({ page: randomId(), live, activeAt: Date.now(), reportedAt: 0, looking: false }).current
  state.live = live

  function report(looking: boolean) {
    if (looking ? !state.live || document.hidden : !state.looking) return
    Object.assign(state, { looking, reportedAt: looking ? Date.now() : 0 })
    if (looking) lookedAt.value = { id: sessionId }
    const presence = looking ? { sessionId, forMs: COUNTS_FOR_MS } : {}
    // A lost report costs only an extra notification, or a late one.
    client.reportPresence({ page: state.page, ...presence }).catch(() => {})
  }

  useEffect(() => {
    const listening = new AbortController()
    const options = { signal: listening.signal, capture: true, passive: true }
    function acted() {
      state.activeAt = Date.now()
      if (state.activeAt - state.reportedAt >= REPORT_EVERY_MS) report(true)
    }
    for (const name of ACTIVITY_EVENTS) addEventListener(name, acted, options)
    addEventListener('visibilitychange', () => (document.hidden ? report(false) : acted()), options)
    return () => {
      listening.abort()
      report(false)
    }
  }, [])

  // Opening the session counts once it shows. A reconnect hours later does not.
  useEffect(() => {
    if (Date.now() - state.activeAt < REPORT_EVERY_MS) report(true)
  }, [live])

  // The next move shows that the end of the turn was seen, so it must not be skipped.
  useEffect(() => void (state.reportedAt = 0), [running])
}
