import { ImageOff } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { safeText } from '../../../lib/safe-text.ts'
import { fileLink } from '../review/link.ts'
import type { Server } from '../server.ts'
import { Spinner } from '../ui/states.tsx'
import { useDownload, useMediaUrl, type Source } from './download.ts'

/** A larger picture loads only in the viewer. */
const MAX_BYTES = 20 * 1024 * 1024

/** Give it a `key` that changes with what it shows. */
export function Picture({ source, path, alt }: { source: Source; path: string; alt: string }) {
  const { value, error } = useDownload(source, [], MAX_BYTES)
  const url = useMediaUrl(path, value)
  const [broken, setBroken] = useState(false)
  if (!error && !broken) return url ? <img src={url} alt={alt} onError={() => setBroken(true)} /> : <Spinner />
  return (
    <span title={error}>
      <ImageOff /> {safeText(alt)}
    </span>
  )
}

interface FolderPictureProps {
  server: Server
  id: string
  path: string
  alt?: string
}

/** A picture of the session's folder, in place. It links to the viewer. */
export default function FolderPicture({ server, id, path, alt }: FolderPictureProps) {
  return (
    <a class="folder-picture" href={fileLink(server, id, path, 'chat')}>
      <Picture key={path} source={(write) => server.client.raw(id, path, write)} path={path} alt={alt || path} />
    </a>
  )
}
