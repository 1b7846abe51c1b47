import { useState } from 'preact/hooks'
import { baseName, size } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import { lazy } from '../ui/lazy.tsx'
import { Failure, Progress } from '../ui/states.tsx'
import { useDownload, useMediaUrl, type Source } from './download.ts'
import { mediaTypeOf } from './kinds.ts'

const Pdf = lazy(() => import('./pdf.tsx'))

/** A larger file waits for a tap, since the device may be on a mobile network. */
const LOADS_UNASKED = 50 * 1024 * 1024

interface MediaProps {
  source: Source
  path: string
}

function Player({ path, blob }: { path: string; blob: Blob }) {
  const src = useMediaUrl(path, blob)
  const [broken, setBroken] = useState(false)
  const shared = { src, onError: () => setBroken(true) }
  const type = mediaTypeOf(path)!
  if (broken) return <Failure message={t('This browser cannot show this file. You can still save it.')} />
  if (!src) return null
  if (type.startsWith('image/')) return <img {...shared} alt={baseName(path)} />
  return type.startsWith('audio/') ? <audio {...shared} controls /> : <video {...shared} controls playsInline />
}

function Downloaded({ source, path }: MediaProps) {
  const file = useDownload(source, [])
  if (!file.value) return <Progress of={file} />
  return mediaTypeOf(path) ? <Player path={path} blob={file.value} /> : <Pdf blob={file.value} />
}

/** A picture, a sound, a video or a PDF. */
export function Media({ bytes, ...props }: MediaProps & { bytes: number }) {
  const [wanted, setWanted] = useState(bytes <= LOADS_UNASKED)
  return (
    <div class="viewer">
      {wanted ? (
        <Downloaded {...props} />
      ) : (
        <button class="button" onClick={() => setWanted(true)}>
          {t('Load {size}', { size: size(bytes) })}
        </button>
      )}
    </div>
  )
}
