import { File as FileIcon, X } from 'lucide-preact'
import { MAX_ATTACHMENTS, MAX_UPLOAD_BYTES } from '../../../schemas/limits.ts'
import type { Upload } from '../../client/index.ts'
import { IconButton } from '../ui/buttons.tsx'
import { isPicture, useObjectUrl } from '../ui/files.ts'
import { toast } from '../ui/toasts.tsx'
import type { Draft } from './draft.ts'
import { shrink } from './photos.ts'

export async function attachFiles(draft: Draft, picked: File[]) {
  for (const original of picked) {
    if (draft.files.value.length >= MAX_ATTACHMENTS)
      throw new Error(`A message can have ${MAX_ATTACHMENTS} attachments at most.`)
    const file = await shrink(original)
    if (file.size > MAX_UPLOAD_BYTES) {
      toast({ text: `${file.name} is over the limit of ${MAX_UPLOAD_BYTES / 2 ** 20} MB.` })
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
      <IconButton class="small" icon={X} label={`Remove ${file.name}`} onClick={onRemove} />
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
