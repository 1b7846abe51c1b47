import { Download, Share } from 'lucide-preact'
import { useEffect, useMemo, useState } from 'preact/hooks'
import { baseName, size } from '../../../lib/display/format.ts'
import { safeText } from '../../../lib/safe-text.ts'
import { saveParts } from '../ui/files.ts'
import { Sheet } from '../ui/sheet.tsx'
import { Failure, Loading } from '../ui/states.tsx'
import { toastError } from '../ui/toasts.tsx'
import { useDownload, type Source } from './download.ts'
import { mediaTypeOf } from './kinds.ts'

/** An app on an iPhone's home screen cannot download. Its share sheet has Save to Files. */
const canDownload = !(navigator as { standalone?: boolean }).standalone

/** Sharing needs a fresh tap, so it is offered once the file has arrived. */
export function SaveSheet({ source, path, onClose }: { source: Source; path: string; onClose: () => void }) {
  const name = baseName(path)
  const [bytes, setBytes] = useState(0)
  const counted: Source = (write) => {
    setBytes(0)
    return source((piece) => {
      setBytes((sum) => sum + piece.length)
      return write(piece)
    })
  }
  const { value: blob, error, reload } = useDownload(counted, [])
  const files = useMemo(() => blob && [new File([blob], name, { type: mediaTypeOf(path) })], [blob])
  const canShare = !!files && !!navigator.canShare?.({ files })
  function save() {
    saveParts(name, files!)
    onClose()
  }
  const share = () => navigator.share({ files }).then(onClose, (e: Error) => e.name === 'AbortError' || toastError(e))
  useEffect(() => {
    if (files && !canShare) save()
  }, [files])
  return (
    <Sheet title={safeText(name)} onClose={onClose}>
      <Failure message={error} retry={reload} />
      {!blob && !error && <Loading label={`Fetching, ${size(bytes)} so far`} />}
      {canShare && (
        <div class="group">
          {canDownload && (
            <button class="row" onClick={save}>
              <Download /> Save
            </button>
          )}
          <button class="row" onClick={() => void share()}>
            <Share /> {canDownload ? 'Share' : 'Share or save'}
          </button>
        </div>
      )}
    </Sheet>
  )
}
