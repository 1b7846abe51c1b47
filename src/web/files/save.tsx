import { Download, Share } from 'lucide-preact'
import { useEffect, useMemo, useState } from 'preact/hooks'
import { baseName, size } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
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
  const [name, setName] = useState(baseName(path))
  const [bytes, setBytes] = useState(0)
  const counted: Source = async (write) => {
    setBytes(0)
    const given = await source((piece) => {
      setBytes((sum) => sum + piece.length)
      return write(piece)
    })
    if (typeof given === 'string') setName(given)
  }
  const { value: blob, error, reload } = useDownload(counted, [])
  const files = useMemo(() => blob && [new File([blob], name, { type: mediaTypeOf(name) })], [blob])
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
      {!blob && !error && <Loading label={t('Fetching, {size} so far', { size: size(bytes) })} />}
      {canShare && (
        <div class="group">
          {canDownload && (
            <button class="row" onClick={save}>
              <Download /> {t('Save')}
            </button>
          )}
          <button class="row" onClick={() => void share()}>
            <Share /> {canDownload ? t('Share') : t('Share or save')}
          </button>
        </div>
      )}
    </Sheet>
  )
}
