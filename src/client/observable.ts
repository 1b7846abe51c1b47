export type Schedule = (run: () => void) => unknown

/** Has a `view` that is built only when it is read, and tells its listeners once for each batch of changes. */
export abstract class Observable<View> {
  #schedule: Schedule
  #listeners = new Set<(view: View) => void>()
  #view: View | undefined
  #scheduled = false

  constructor(schedule: Schedule) {
    this.#schedule = schedule
  }

  protected abstract build(): View

  /** Immutable: the same object until something changes. */
  get view(): View {
    return (this.#view ??= this.build())
  }

  /** Returns the function that unsubscribes. */
  subscribe(listener: (view: View) => void): () => void {
    this.#listeners.add(listener)
    return () => void this.#listeners.delete(listener)
  }

  /** Resolves with the first truthy value of `check`, which is tried now and after each batch. */
  until<Found>(check: (view: View) => Found): Promise<Exclude<NonNullable<Found>, false>> {
    return new Promise((resolve, reject) => {
      const attempt = (view: View) => {
        try {
          const found = check(view)
          if (!found) return
          resolve(found as Exclude<NonNullable<Found>, false>)
        } catch (error) {
          reject(error)
        }
        stop()
      }
      const stop = this.subscribe(attempt)
      attempt(this.view)
    })
  }

  protected changed() {
    this.#view = undefined
    if (this.#scheduled) return
    this.#scheduled = true
    // Called bare, since `requestAnimationFrame` refuses any other `this`.
    const schedule = this.#schedule
    schedule(() => {
      this.#scheduled = false
      for (const listener of this.#listeners) listener(this.view)
    })
  }
}
