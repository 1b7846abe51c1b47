// A file's bytes as text. Files are compared by their bytes, and decoded only to be shown: decoding loses differences.
import { isUtf8 } from 'node:buffer'

const encodings = () => import('@exodus/bytes/encoding-lite.js')

/** Without a byte order mark, with `\n` as the line end, and UTF-16 as UTF-8. Undefined for a binary file. */
export async function normalize(content: Buffer): Promise<Buffer | undefined> {
  const { getBOMEncoding, TextDecoder } = await encodings()
  const marked = getBOMEncoding(content)
  let bytes = marked === 'utf-8' ? content.subarray(3) : content
  try {
    if (marked && marked !== 'utf-8') bytes = Buffer.from(new TextDecoder(marked, { fatal: true }).decode(content))
  } catch {
    return undefined
  }
  return bytes.includes(0) ? undefined : Buffer.from(bytes.toString('latin1').replace(/\r\n?/g, '\n'), 'latin1')
}

/** A line that is not UTF-8 is read as Windows-1252, which has a character for every byte. */
export async function decode(bytes: Buffer): Promise<string> {
  if (isUtf8(bytes)) return bytes.toString()
  const legacy = new (await encodings()).TextDecoder('windows-1252')
  return bytes.toString('latin1').replace(/[^\n]+/g, (raw) => {
    const line = Buffer.from(raw, 'latin1')
    return isUtf8(line) ? line.toString() : legacy.decode(line)
  })
}
