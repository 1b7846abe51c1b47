import { useEffect, useState } from 'preact/hooks'
import { size } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { RequestOptions } from '../../client/index.ts'
import { useLoad } from '../ui/async.ts'
import { extensionOf, mediaTypeOf } from './kinds.ts'

/** Gives a file to `write`, piece by piece. If only the server knows the file's name, it resolves with that. */
export type Source = (write: NonNullable<RequestOptions['write']>) => Promise<unknown>

/** The browser can keep blobs on disk, so a large file need not fit the page's memory. `check` may throw, to stop. */
export async function collect(source: Source, check: (bytes: number) => void) {
  const parts: Blob[] = []
  let bytes = 0
  await source((piece) => {
    check((bytes += piece.length))
    parts.push(new Blob([piece as Uint8Array<ArrayBuffer>]))
  })
  return new Blob(parts)
}

export const atMost = (most: number) => (bytes: number) => {
  if (bytes > most) throw new Error(t('It is over {size}.', { size: size(most) }))
}

/** Downloads while the component shows. */
export function useDownload(source: Source, inputs: unknown[], most = Infinity) {
  const [wanted] = useState({ now: true })
  useEffect(() => () => void (wanted.now = false), [])
  return useLoad(() => collect(source, (bytes) => atMost(wanted.now ? most : 0)(bytes)), inputs)
}

export const dataUrl = (blob: Blob, type?: string) =>
  new Promise<string>((resolve, reject) => {
    const reader = new FileReader()
    reader.onload = () => resolve(reader.result as string)
    reader.onerror = () => reject(reader.error)
    reader.readAsDataURL(new Blob([blob], { type }))
  })

/** For an `img`, `audio` or `video`. An SVG gets a data URL, which has no origin even when it is opened by itself. */
export function useMediaUrl(path: string, blob?: Blob) {
  const type = mediaTypeOf(path) ?? 'application/octet-stream'
  const { value } = useLoad(async () => {
    if (!blob) return undefined
    return extensionOf(path) === 'svg' ? dataUrl(blob, type) : URL.createObjectURL(new Blob([blob], { type }))
  }, [blob])
  useEffect(() => () => value && URL.revokeObjectURL(value), [value])
  return value
}
