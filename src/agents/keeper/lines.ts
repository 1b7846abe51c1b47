const NEWLINE = 0x0a

export const toLine = (message: object) => `${JSON.stringify(message)}\n`

/**
 * Makes a function that takes a stream's next chunk and returns the lines that it completes, in linear time.
 * The chunk's memory may then be reused. `readline` would also break at U+2028, which JSON leaves unescaped.
 */
export function lineSplitter() {
  let unfinished: Buffer[] = []
  return (chunk: Buffer): string[] => {
    const end = chunk.lastIndexOf(NEWLINE)
    let lines: string[] = []
    if (end >= 0) {
      const ended = chunk.subarray(0, end)
      lines = (unfinished.length > 0 ? Buffer.concat([...unfinished, ended]) : ended).toString().split('\n')
      unfinished = []
    }
    if (end + 1 < chunk.length) unfinished.push(Buffer.from(chunk.subarray(end + 1)))
    return lines
  }
}
