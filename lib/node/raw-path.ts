/** A path with one character for each byte, so that a name that is not UTF-8 still finds its file. */
export type RawPath = string

export const rawPath = (path: string): RawPath => Buffer.from(path).toString('latin1')

/** As text. Bytes that are not UTF-8 are lost, so it may no longer find its file. */
export const shownPath = (path: RawPath) => Buffer.from(path, 'latin1').toString()
