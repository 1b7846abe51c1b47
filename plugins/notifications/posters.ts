import type { Poster } from './notify-url.ts'

/** The target that stands for this server's own address, and the start of a borrowed one's. */
export const NOTIFY_URL = '--notify-url'

/** The addresses that notifications are posted to. */
export class Posters {
  readonly own: Poster | undefined
  /** In a fleet: those of the other members, each under a name that stays the same. */
  borrowed = () => new Map<string, Poster>()

  constructor(own?: Poster) {
    this.own = own
  }

  byTarget() {
    const all = new Map([...this.borrowed()].map(([name, poster]) => [`${NOTIFY_URL} ${name}`, poster]))
    return this.own ? all.set(NOTIFY_URL, this.own) : all
  }
}
