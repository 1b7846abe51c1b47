const NEWLINE = 0x0a

export const toLine = (message: object) => `${JSON.stringify(message)}\n`

/**
 * Makes a function that takes a stream's next chunk and returns the lines that it completes, in linear time.
 * `readline` would also break at U+2028, which JSON leaves unescaped.
 */
export function lineSplitter() {
  let unfinished: Buffer[] = []
  return (chunk: Buffer): string[] => {
    const end = chunk.lastIndexOf(NEWLINE)
    if (end < 0) {
      unfinished.push(chunk)
      return []
    }
    const whole = Buffer.concat([...unfinished, chunk.subarray(0, end)])
    unfinished = [chunk.subarray(end + 1)]
    return whole.toString().split('\n')
  }
}
