export interface FromWorker {
  /** The tag of a notification that has just appeared. */
  shown?: string
  /** The link of a notification that was tapped. */
  open?: string
}

export interface ToWorker {
  /** For each paired server, by scope: how many sessions wait, or null if the page does not know. */
  waiting?: Record<string, number | null>
  /** The page's language, to be kept for offline use. */
  language?: string
}
