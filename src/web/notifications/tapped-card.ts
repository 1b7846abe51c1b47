import { useEffect } from 'preact/hooks'
import { hashPath, redirect } from '../location.ts'

interface Pane {
  content: { current: HTMLElement | null }
  atLatest: boolean
  follow(): void
}

/** Brings the card of a tapped notification into view, or the end of the conversation if it has been answered. */
export function useTappedCard(pane: Pane, live: boolean) {
  const [path, query] = hashPath.value.split('?')
  const id = new URLSearchParams(query).get('card')
  useEffect(() => {
    if (id === null || !live) return
    pane.follow()
    if (!pane.atLatest) return
    const card = pane.content.current?.querySelector<HTMLElement>(`[data-approval="${CSS.escape(id)}"]`)
    card?.focus({ preventScroll: true })
    card?.scrollIntoView({ block: 'start' })
    redirect(`#${path}`)
  }, [id, live, pane.atLatest])
}
