import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { ReadingPlace, type Aim, type Spot } from './reading-place.ts'

/** After the first few, items are added one per frame, so that no frame is long. */
const FIRST = 4
const STEP = 1
/** More are added when fewer than so many pixels of them are left to scroll through. */
const NEAR = 1500
/** Past `CROWDED` items, those more than `FAR` pixels away are dropped. */
const FAR = 2500
const CROWDED = 40
/** Bounds a burst, such as catching up after hours away. */
const MOST = 300

/** The rendered items, by `pos`, so that it means the same after items are added at either end. */
interface Range {
  from?: number
  to?: number
}

function indices(items: { pos: number }[], { from, to = Infinity }: Range, following: boolean) {
  const end = following ? items.length : items.findLastIndex(({ pos }) => pos <= to) + 1 || items.length
  const start = from === undefined ? -1 : items.findIndex(({ pos }) => pos >= from)
  if (start < 0 || start >= end) return { start: Math.max(0, end - FIRST), end }
  if (end - start <= MOST) return { start, end }
  return following ? { start: end - FIRST, end } : { start, end: start + MOST }
}

interface WindowOptions {
  onTop: () => void
  /** Given while there are items after the last one. */
  onBottom?: () => void
  /** The `pos` of the item to start at, instead of the end. */
  startAt?: number
}

/** Renders only the part of a long conversation that is near the reader. Each rendered item needs a `data-pos`. */
export function useWindow<Item extends { pos: number }>(items: Item[], { onTop, onBottom, startAt }: WindowOptions) {
  const scroller = useRef<HTMLDivElement>(null)
  const content = useRef<HTMLDivElement>(null)
  const place = useRef<ReadingPlace>(null)
  const [range, setRange] = useState<Range>({ from: startAt, to: startAt })
  const [following, setFollowing] = useState(startAt === undefined)
  const { start, end } = indices(items, range, following)
  const atLast = end === items.length
  const atLatest = atLast && !onBottom

  function nextRange(reader: ReadingPlace): Range {
    const upTo = (index: number) =>
      index < items.length || onBottom ? (items[index - 1] ?? items.at(-1))?.pos : undefined
    const now = { from: items[start]?.pos, to: upTo(end) }
    const near = end - start > CROWDED ? reader.entriesNear(FAR) : []
    const kept = near.flatMap(({ dataset }) => (dataset.pos ? Number(dataset.pos) : []))
    // One end is trimmed even while the other grows, or a fast reader would reach `MOST` and get no further.
    if (kept.length > 0) Object.assign(now, { from: kept[0] }, reader.below > FAR && { to: kept.at(-1) })
    if (reader.above < NEAR && start > 0) return { ...now, from: items[Math.max(0, start - STEP)]?.pos }
    if (reader.below < NEAR && !atLast) return { ...now, to: upTo(end + STEP) }
    return now
  }

  const frame = useRef(0)
  const latest = useRef({ keep() {}, adjust() {} })
  latest.current = {
    keep() {
      place.current!.keep(atLatest)
      setFollowing(place.current!.following)
      frame.current ||= requestAnimationFrame(() => setTimeout(() => latest.current.adjust()))
    },
    adjust() {
      frame.current = 0
      const reader = place.current
      if (!reader) return
      const next = nextRange(reader)
      if (next.from !== range.from || next.to !== range.to) setRange(next)
      if (reader.above < NEAR && start === 0) onTop()
      if (reader.below < NEAR && atLast) onBottom?.()
    },
  }
  const keep = () => place.current && latest.current.keep()

  useLayoutEffect(() => {
    place.current = new ReadingPlace(scroller.current!, content.current!)
    const observer = new ResizeObserver(keep)
    observer.observe(scroller.current!)
    observer.observe(content.current!)
    return () => {
      observer.disconnect()
      place.current = null
    }
  }, [])
  // Items can change without changing the height.
  useEffect(() => void keep(), [items, range, following])

  function hold(aim?: Aim) {
    place.current?.hold(aim)
    setFollowing(false)
  }

  return {
    scroller,
    content,
    shown: items.slice(start, end),
    atOldest: start === 0,
    atLast,
    atLatest,
    following,
    onScroll: keep,
    place,
    hold,
    aimAt: (aim: Aim) => {
      hold(aim)
      keep()
    },
    /** Keeps an item at a height in the view until the reader scrolls. */
    goTo({ pos, offset }: Spot) {
      const find = () => content.current?.querySelector(`:scope > [data-pos="${pos}"]`)?.getBoundingClientRect()
      const aim = { find, offset }
      hold(aim)
      setRange((now) => ({ ...now, from: Math.min(pos, items[start]?.pos ?? pos) }))
      return aim
    },
    follow() {
      place.current?.follow()
      setFollowing(true)
      if (!atLatest) setRange({})
    },
  }
}
