import { File, ImageOff } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { size } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { Attachment, Bytes, Outgoing } from '../../client/index.ts'
import { useLoad } from '../ui/async.ts'
import { isPicture, useObjectUrl } from '../ui/files.ts'
import { lazy } from '../ui/lazy.tsx'
import { Sheet } from '../ui/sheet.tsx'
import { Spinner } from '../ui/states.tsx'
import type { ChatContext } from './context.ts'

const SaveSheet = lazy(async () => ({ default: (await import('../files/save.tsx')).SaveSheet }))

function Picture({ name = t('Image'), bytes }: { name?: string; bytes?: Bytes }) {
  const url = useObjectUrl(bytes)
  const [enlarged, setEnlarged] = useState(false)
  return (
    <>
      <button class="picture" aria-label={t('Enlarge {name}', { name })} onClick={() => setEnlarged(true)}>
        {url ? <img src={url} alt={name} decoding="async" /> : <Spinner />}
      </button>
      {enlarged && url && (
        <Sheet wide title={name} onClose={() => setEnlarged(false)}>
          <img src={url} alt={name} />
        </Sheet>
      )}
    </>
  )
}

function FileButton({ name = t('File'), bytes, load }: { name?: string; bytes: number; load: () => Promise<Bytes> }) {
  const [saving, setSaving] = useState(false)
  return (
    <>
      <button class="file" title={t('Download')} onClick={() => setSaving(true)}>
        <File />
        <span class="clip">{name}</span>
        <small>{size(bytes)}</small>
      </button>
      {saving && (
        <SaveSheet path={name} source={async (write) => write((await load()).data)} onClose={() => setSaving(false)} />
      )}
    </>
  )
}

function StoredPicture({ name, load }: { name?: string; load: () => Promise<Bytes> }) {
  const { value, error, reload } = useLoad(load, [])
  if (!error) return <Picture name={name} bytes={value} />
  return (
    <button class="picture" title={error} aria-label={t('The image did not load. Try again')} onClick={reload}>
      <ImageOff />
    </button>
  )
}

export function Attachments({ chat, attachments }: { chat: ChatContext; attachments?: Attachment[] }) {
  if (!attachments?.length) return null
  return (
    <div class="attachments">
      {attachments.map(({ blob, name, mime, bytes }) => {
        const load = () => chat.server.client.blob(chat.conversation.id, blob)
        return isPicture(mime) ? (
          <StoredPicture name={name} load={load} />
        ) : (
          <FileButton name={name} bytes={bytes} load={load} />
        )
      })}
    </div>
  )
}

export function UnsentFiles({ entry: { command, files } }: { entry: Outgoing }) {
  // A message that is sent again has those that the server already holds.
  const stored = (command.type === 'send' && command.attachments) || []
  if (files.length + stored.length === 0) return null
  return (
    <div class="attachments">
      {stored.map(({ name = t('File') }) => (
        <span class="file">
          <File />
          <span class="clip">{name}</span>
        </span>
      ))}
      {files.map((file) =>
        isPicture(file.mime) ? (
          <Picture name={file.name} bytes={file} />
        ) : (
          <FileButton name={file.name} bytes={file.data.length} load={async () => file} />
        ),
      )}
    </div>
  )
}
