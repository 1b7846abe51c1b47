import { useEffect, useMemo } from 'preact/hooks'
import type { Bytes } from '../../client/index.ts'

/** Only types that cannot hold a script. An object URL has the app's origin, so an SVG opened from one could read the token. */
export const isPicture = (mime: string) => /^image\/(png|jpeg|gif|webp|avif)$/.test(mime)

const objectUrl = ({ data, mime }: Bytes) =>
  URL.createObjectURL(
    new Blob([data as Uint8Array<ArrayBuffer>], { type: isPicture(mime) ? mime : 'application/octet-stream' }),
  )

export function useObjectUrl(bytes?: Bytes) {
  const url = useMemo(() => bytes && objectUrl(bytes), [bytes?.data])
  useEffect(() => () => url && URL.revokeObjectURL(url), [url])
  return url
}

export function saveParts(name: string, parts: BlobPart[]) {
  const href = URL.createObjectURL(new Blob(parts, { type: 'application/octet-stream' }))
  Object.assign(document.createElement('a'), { href, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}
