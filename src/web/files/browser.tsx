import { Eye, EyeOff, File, Folder, FolderOpen, Image } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { baseName, size } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import { safeText } from '../../../lib/safe-text.ts'
import type { FileEntry } from '../../client/index.ts'
import { fileLink, folderLink } from '../review/link.ts'
import type { ScreenProps } from '../server.ts'
import { useLoad } from '../ui/async.ts'
import { IconButton, ShowMore } from '../ui/buttons.tsx'
import { Bar } from '../ui/screen.tsx'
import { Empty, Progress } from '../ui/states.tsx'
import { folderOf, isPicturePath } from './kinds.ts'

const STEP = 200

interface RowsProps extends Pick<ScreenProps, 'server' | 'id'> {
  files: FileEntry[]
  /** They are matches from anywhere, so each says where it is. */
  found?: boolean
  line?: number
}

export function FileRows({ server, id, files, found, line }: RowsProps) {
  const [limit, setLimit] = useState(STEP)
  return (
    <div class="group file-rows">
      {files.slice(0, limit).map(({ path, folder, bytes, ignored }) => (
        <a
          key={path}
          class="row"
          href={folder ? folderLink(server, id, path) : fileLink(server, id, path, 'files', line)}
        >
          {folder ? <Folder /> : isPicturePath(path) ? <Image /> : <File />}
          <span class="row-text">
            <span class="clip">{safeText(baseName(path))}</span>
            {found && folderOf(path) && <small class="clip muted">{safeText(folderOf(path))}</small>}
          </span>
          {ignored && <small class="muted">{t('Ignored')}</small>}
          {bytes !== undefined && <small class="muted">{size(bytes)}</small>}
        </a>
      ))}
      <ShowMore left={files.length - limit} unit="file" onClick={() => setLimit(limit + 4 * STEP)} />
    </div>
  )
}

export function Browser({ server, id, folder }: ScreenProps & { folder: string }) {
  const [typed, setTyped] = useState('')
  const [ignored, setIgnored] = useState(false)
  const q = typed.trim()
  const list = useLoad(
    async () => ({ q, ...(await server.client.files(id, q ? { q } : { folder, ignored })) }),
    [q, ignored],
  )
  const { files, truncated } = list.value ?? {}
  const top = baseName(server.session(id)?.cwd ?? '')
  function openFirst(event: Event) {
    event.preventDefault()
    const best = list.value?.q === q ? files?.[0]?.path : undefined
    if (q) location.assign(fileLink(server, id, best ?? q, 'files'))
  }
  return (
    <>
      <Bar
        title={safeText(baseName(folder)) || t('Files')}
        subtitle={safeText([top, folder].filter(Boolean).join('/'))}
        back={folder ? folderLink(server, id, folderOf(folder)) : server.link(`/s/${id}`)}
      >
        <IconButton
          icon={ignored ? EyeOff : Eye}
          label={ignored ? t('Hide ignored files') : t('Show ignored files')}
          onClick={() => setIgnored(!ignored)}
        />
      </Bar>
      <div class="scroll">
        <div class="page stack">
          <form onSubmit={openFirst}>
            <input
              class="input"
              type="search"
              aria-label={t('Find a file')}
              placeholder={t('Find a file')}
              autocapitalize="none"
              spellcheck={false}
              maxLength={256}
              value={typed}
              onInput={({ currentTarget }) => setTyped(currentTarget.value)}
            />
          </form>
          <Progress of={list} />
          {!!files?.length && <FileRows server={server} id={id} files={files} found={!!list.value?.q} />}
          {files?.length === 0 && (
            <Empty icon={FolderOpen} title={list.value?.q ? t('No file matches') : t('No files to list')} />
          )}
          {truncated && <p class="callout">{t('There are too many files here to cover them all.')}</p>}
        </div>
      </div>
    </>
  )
}
