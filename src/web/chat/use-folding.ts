import { useMemo, useState } from 'preact/hooks'
import type { ConversationView, Item } from '../../client/index.ts'
import { foldTurns, type StepsRow } from './rows.ts'

interface FoldingOptions {
  /** Positions in the turns that start open. */
  opened?: number[]
  reveal?: number
  todos?: Item
}

/** A conversation's rows, as the reader has folded them. Steps never fold away under the reader's eyes. */
export function useFolding(items: Item[], view: ConversationView, { opened = [], reveal, todos }: FoldingOptions) {
  const { gaps, truncated, hasNewer } = view
  const tasks = view.session?.tasks?.map(({ description }) => description) ?? []
  const [choices, setChoices] = useState(() => opened.map((pos): [number, boolean] => [pos, true]))
  // Where the running turn's shown steps began when the reader scrolled up, and when they opened one.
  const [scrolledAt, setScrolledAt] = useState<number>()
  const [openedAt, setOpenedAt] = useState<number>()
  const keepFrom = scrolledAt ?? openedAt
  const folded = useMemo(
    () => foldTurns(items, { gaps, truncated, hasNewer, choices, reveal, keepFrom, todos, tasks }),
    [items, gaps, truncated, hasNewer, choices, reveal, keepFrom, tasks.join()],
  )
  const latest = hasNewer ? undefined : folded.latest
  return {
    ...folded,
    toggle({ pos, open }: StepsRow) {
      setChoices([...choices, [pos, !open]])
    },
    /** Call when the reader opens or closes the entry at `pos`. */
    touched(pos: number) {
      if (latest && pos >= latest) setOpenedAt(Math.min(pos, openedAt && openedAt >= latest ? openedAt : pos))
    },
    release: () => setOpenedAt(undefined),
    /** Call when the reader leaves the end, or returns to it. */
    setFollowing: (following: boolean) => setScrolledAt(following ? undefined : (openedAt ?? latest)),
  }
}
