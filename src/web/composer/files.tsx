import { File as FileIcon, X } from 'lucide-preact'
import { t } from '../../../lib/i18n/index.ts'
import { MAX_ATTACHMENTS, MAX_UPLOAD_BYTES } from '../../../schemas/limits.ts'
import type { Upload } from '../../client/index.ts'
import { IconButton } from '../ui/buttons.tsx'
import { isPicture, useObjectUrl } from '../ui/files.ts'
import { toast } from '../ui/toasts.tsx'
import type { Draft } from './draft.ts'

/** Models scale larger pictures down to about this anyway. */
const LONGEST_SIDE = 1568
const SMALL_ENOUGH = 500_000

/** A photo at the size that a model reads, upright and without its metadata. Any other file, as it is. */
async function shrink(file: File): Promise<File> {
  if (!/^image\/(jpeg|png|webp|heic|heif|avif)$/.test(file.type)) return file
  const image = await createImageBitmap(file).catch(() => undefined)
  if (!image) return file
  const scale = Math.min(1, LONGEST_SIDE / Math.max(image.width, image.height))
  if (scale === 1 && file.type === 'image/png' && file.size < SMALL_ENOUGH) return file

  const canvas = new OffscreenCanvas(Math.ceil(image.width * scale), Math.ceil(image.height * scale))
  const context = canvas.getContext('2d')!
  // JPEG has no transparency, which would turn black.
  context.fillStyle = 'white'
  context.fillRect(0, 0, canvas.width, canvas.height)
  context.imageSmoothingQuality = 'high'
  context.drawImage(image, 0, 0, canvas.width, canvas.height)
  image.close()
  const jpeg = await canvas.convertToBlob({ type: 'image/jpeg', quality: 0.85 })
  return new File([jpeg], file.name.replace(/(\.\w+)?$/, '.jpg'), { type: jpeg.type })
}

export async function attachFiles(draft: Draft, picked: File[]) {
  for (const original of picked) {
    if (draft.files.value.length >= MAX_ATTACHMENTS)
      throw new Error(t('A message can have {count, number} attachments at most.', { count: MAX_ATTACHMENTS }))
    const file = await shrink(original)
    if (file.size > MAX_UPLOAD_BYTES) {
      toast({
        text: t('{name} is over the limit of {megabytes, number} MB.', {
          name: file.name,
          megabytes: MAX_UPLOAD_BYTES / 2 ** 20,
        }),
      })
      continue
    }
    const data = new Uint8Array(await file.arrayBuffer())
    draft.attach([{ data, name: file.name, mime: file.type || 'application/octet-stream' }])
  }
}

function DraftFile({ file, onRemove }: { file: Upload; onRemove: () => void }) {
  const thumbnail = useObjectUrl(isPicture(file.mime) ? file : undefined)
  return (
    <span class="file">
      {thumbnail ? <img src={thumbnail} alt="" /> : <FileIcon />}
      <span class="clip">{file.name}</span>
      <IconButton class="small" icon={X} label={t('Remove {name}', { name: file.name ?? '' })} onClick={onRemove} />
    </span>
  )
}

export function DraftFiles({ draft, files }: { draft: Draft; files: Upload[] }) {
  if (!files.length) return null
  return (
    <div class="attachments">
      {files.map((file) => (
        <DraftFile file={file} onRemove={() => (draft.files.value = files.filter((each) => each !== file))} />
      ))}
    </div>
  )
}
