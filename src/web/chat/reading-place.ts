/** Within this many pixels of the end, the reader is following. */
const AT_END = 48

/**
 * Keeps what the reader is looking at still while the content changes: the end if they are following the stream, or else
 * the first entry in view. Only scrolling by the reader changes which.
 */
export class ReadingPlace {
  following = true
  readonly #scroller: HTMLElement
  readonly #content: HTMLElement
  #anchor?: { entry: HTMLElement; top: number }
  /** Where the scroller was last seen or put. Any other position is the reader's doing. */
  #scrollTop = 0
  #aim?: () => DOMRect | undefined

  constructor(scroller: HTMLElement, content: HTMLElement) {
    this.#scroller = scroller
    this.#content = content
  }

  get above() {
    return this.#scroller.scrollTop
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
    const { scrollTop } = scroller
    // When the content shrinks, the browser pulls the position up to the new end by itself.
    const moved = scrollTop - Math.min(this.#scrollTop, this.#end)
    if (Math.abs(moved) >= 1) this.#aim = undefined
    const target = this.#aim?.()
    if (target) {
      scroller.scrollTop += target.top - scroller.getBoundingClientRect().top - scroller.clientHeight / 3
      return this.#remember()
    }
    if (endIsLatest && this.below <= (moved >= 1 ? AT_END : 1)) this.following = true
    else if (moved <= -1) this.following = false

    const { entry, top = 0 } = this.#anchor ?? {}
    const drift = this.following ? this.below : entry?.isConnected ? entry.offsetTop - top : 0
    // Even setting the same position would end a flick on iOS.
    if (drift >= 1 || (drift <= -1 && !this.following)) scroller.scrollTop = scrollTop + drift
    this.#remember()
  }

  /**
   * Stops following, so that something the reader opens grows downwards from where it is. With `aim`, that is
   * kept in view until they scroll.
   */
  hold(aim?: () => DOMRect | undefined) {
    this.following = false
    this.#aim = aim
    this.#remember()
  }

  follow() {
    this.following = true
    this.#aim = undefined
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

  #remember() {
    this.#scrollTop = this.#scroller.scrollTop
    const entry = this.following ? undefined : this.entriesNear(0)[0]
    this.#anchor = entry && { entry, top: entry.offsetTop }
  }
}
