import { useEffect, useLayoutEffect, useRef } from 'preact/hooks'
import { isPrompt } from '../../../lib/turns.ts'
import type { ConversationView } from '../../client/index.ts'
import type { ChatContext } from './context.ts'
import { remember, type SavedPlace } from './remembered.ts'
import type { Row } from './rows.ts'
import type { useWindow } from './use-window.ts'

/** A prompt that the view starts at has this many pixels above it. */
export const PROMPT_OFFSET = 4

interface PlaceOptions {
  chat: ChatContext
  view: ConversationView
  rows: Row[]
  pane: ReturnType<typeof useWindow>
  /** Given if the conversation opens at its end: how far the reader has been before. */
  seen?: number
  loadOlder: () => void
}

/** Starts a conversation at its last prompt if the answer is new to the reader, and saves their place as they leave. */
export function usePlace({ chat, view, rows, pane, seen, loadOlder }: PlaceOptions) {
  const opening = useRef({ undecided: seen !== undefined, loaded: false, aim: undefined as unknown }).current
  useLayoutEffect(() => {
    if (!opening.undecided || !view.live) return
    const ends = rows.filter(({ kind }) => kind === 'turn_end')
    const prompt = rows.findLast((row) => row.kind === 'user_message' && isPrompt(row.event))
    const waits = view.running || view.approvals.length + view.queue.length + view.outbox.length > 0
    const wanted = pane.following && !waits && (ends.at(-1)?.pos ?? 0) > seen!
    opening.undecided = wanted && !prompt && view.truncated
    if (opening.undecided && !opening.loaded) loadOlder()
    opening.loaded = true
    if (wanted && prompt && ends.filter(({ pos }) => pos > prompt.pos).length === 1)
      opening.aim = pane.goTo({ pos: prompt.pos, offset: PROMPT_OFFSET })
  }, [rows, view.live])

  const save = useRef(() => {})
  const reader = pane.place.current
  save.current = () => {
    // A reader who has not moved has no place of their own: next time there may be a newer prompt to start at.
    if (!reader || (reader.spot && reader.aim && reader.aim === opening.aim)) return
    const opened = rows.flatMap((row) => (row.kind === 'steps' && row.open ? row.pos : []))
    const unfolded = [...(chat.unfolded ?? [])].slice(-100)
    remember(chat, 'place', { spot: reader.spot, head: view.head, opened, unfolded } satisfies SavedPlace)
  }
  useEffect(() => {
    const leave = () => save.current()
    addEventListener('pagehide', leave)
    document.addEventListener('visibilitychange', leave)
    return () => {
      removeEventListener('pagehide', leave)
      document.removeEventListener('visibilitychange', leave)
    }
  }, [])
  useLayoutEffect(() => () => save.current(), [])
}
