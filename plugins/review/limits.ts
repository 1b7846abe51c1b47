import pLimit from 'p-limit'

/** A larger file is summarised. */
export const MAX_FILE_BYTES = 2 * 1024 * 1024
/** What is read for one side of a comparison. Files past it are summarised. */
export const MAX_TOTAL_BYTES = 32 * 1024 * 1024
export const MAX_LISTED_FILES = 2000
/** How many of the paths that were not compared are named. */
export const MAX_NAMED_PATHS = 200
export const MAX_UNCOMMITTED_FILES = 20_000
export const MAX_DIFF_LINES = 20_000

/** Enough at once to keep the disk busy, and few enough to leave file handles and the event loop to others. */
export const fewAtOnce = pLimit(32)

/** Says, for one size after another, whether a file of that size may still be read. */
export function allowance() {
  let left = MAX_TOTAL_BYTES
  return (bytes: number) => {
    const fits = bytes <= Math.min(left, MAX_FILE_BYTES)
    if (fits) left -= bytes
    return fits
  }
}

export const MAX_MATCHES = 50
export const MAX_FOLDER_ENTRIES = 5000
export const MAX_SEARCHED_FILES = 300_000
