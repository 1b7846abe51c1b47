/** Within this many pixels of the end, the reader is following. */
const AT_END = 48
/** A flick is over when nothing has scrolled for so long. */
const REST_MS = 150

/** The event whose entry is being read, and how far below the top of the view that entry starts. */
export interface Spot {
  pos: number
  offset: number
}

/** Something to keep in view. Without `offset`, it is put a third of the way down. */
export interface Aim {
  find: () => DOMRect | undefined
  offset?: number
}

/**
 * Keeps what the reader is looking at still while the content changes: the end if they are following the stream, or else
 * the entries in view. Only scrolling by the reader changes which.
 */
export class ReadingPlace {
  following = true
  /** As it was last laid out. Missing while following. */
  spot?: Spot
  /** It holds until the reader scrolls. */
  aim?: Aim
  readonly #scroller: HTMLElement
  readonly #content: HTMLElement
  /** The first of them that is still there counts. */
  #anchors: { entry: HTMLElement; top: number }[] = []
  /** Where the scroller was last seen or put. Any other position is the reader's doing. */
  #scrollTop = 0
  #touching = false
  /** Set from a touch until its flick is over. */
  #rest?: ReturnType<typeof setTimeout>
  /** Writing `scrollTop` ends a flick on iOS. So during one the content is shifted instead, by this many pixels. */
  #owed = 0

  constructor(scroller: HTMLElement, content: HTMLElement) {
    this.#scroller = scroller
    this.#content = content
    const passive = { passive: true }
    const touch = (touching: boolean) => {
      this.#touching = touching
      this.#awaitRest()
    }
    scroller.addEventListener('scroll', () => this.#rest && this.#awaitRest(), passive)
    scroller.addEventListener(
      'touchstart',
      ({ target }) => {
        touch(true)
        // The end goes to the same element, even if that has left the page.
        for (const type of ['touchend', 'touchcancel'])
          target!.addEventListener(type, () => touch(false), { once: true })
      },
      passive,
    )
  }

  get above() {
    return this.#scroller.scrollTop + this.#owed
  }

  get below() {
    return this.#end - this.#scroller.scrollTop
  }

  get #end() {
    return this.#scroller.scrollHeight - this.#scroller.clientHeight
  }

  /** Call after any scroll or change of layout. `endIsLatest` is false while newer entries are left unrendered. */
  keep(endIsLatest: boolean) {
    const scroller = this.#scroller
    // When the content shrinks, the browser pulls the position up to the new end by itself.
    const moved = scroller.scrollTop - Math.min(this.#scrollTop, this.#end)
    if (Math.abs(moved) >= 1) this.aim = undefined
    const target = this.aim?.find()
    if (target) {
      this.#scrollBy(
        target.top - scroller.getBoundingClientRect().top - (this.aim!.offset ?? scroller.clientHeight / 3),
      )
      this.following = endIsLatest && this.below <= 1
      return this.#remember()
    }
    if (endIsLatest && this.below <= (moved >= 1 ? AT_END : 1)) this.following = true
    else if (moved <= -1) this.following = false

    const anchor = this.#anchors.find(({ entry }) => entry.offsetHeight > 0)
    const drift = anchor ? anchor.entry.offsetTop - anchor.top : 0
    if (this.following) this.#scrollBy(Math.max(0, this.below))
    else if (this.#rest) this.#shift(this.#owed + drift)
    else this.#scrollBy(drift)
    this.#remember()
  }

  /** Stops following, so that something the reader opens grows downwards from where it is. */
  hold(aim?: Aim) {
    this.#settle()
    this.following = false
    this.aim = aim
    this.#remember()
  }

  follow() {
    this.#shift(0)
    this.following = true
    this.aim = undefined
    this.#scroller.scrollTop = this.#end
    this.#remember()
  }

  /** The entries in view, or within `margin` pixels of it. */
  entriesNear(margin: number) {
    const { scrollTop, clientHeight } = this.#scroller
    return [...this.#content.querySelectorAll<HTMLElement>(':scope > .entry')].filter(
      ({ offsetTop, offsetHeight }) =>
        offsetHeight && offsetTop + offsetHeight > scrollTop - margin && offsetTop < scrollTop + clientHeight + margin,
    )
  }

  #scrollBy(pixels: number) {
    if (Math.abs(pixels) >= 1) this.#scroller.scrollTop += pixels
  }

  #shift(owed: number) {
    if (owed !== this.#owed) this.#content.style.marginTop = `${-(this.#owed = owed)}px`
  }

  #awaitRest() {
    clearTimeout(this.#rest)
    this.#rest = setTimeout(() => this.#touching || this.#settle(), REST_MS)
  }

  /** Trades the shift for a scroll, which moves nothing on screen. */
  #settle() {
    clearTimeout(this.#rest)
    this.#rest = undefined
    const owed = this.#owed
    if (!owed) return
    const top = this.above
    this.#shift(0)
    this.#scroller.scrollTop = top
    this.#scrollTop = this.#scroller.scrollTop
    for (const anchor of this.#anchors) anchor.top += owed
  }

  #remember() {
    const { scrollTop, clientHeight } = this.#scroller
    this.#scrollTop = scrollTop
    const entries = this.following ? [] : this.entriesNear(0)
    this.#anchors = entries.map((entry) => ({ entry, top: entry.offsetTop }))
    if (!clientHeight) return
    // What streams or waits at the end has no position, so it is measured from the last entry that has.
    const logged = this.following ? [] : [...this.#content.querySelectorAll<HTMLElement>(':scope > [data-item]')]
    const entry =
      entries.find((each) => logged.includes(each)) ?? logged.findLast(({ offsetTop }) => offsetTop < scrollTop)
    this.spot = entry && { pos: Number(entry.dataset.pos), offset: entry.offsetTop - scrollTop }
  }
}
