import { ChevronRight, CornerLeftUp, Folder, House } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import type { Client } from '../../client/index.ts'
import { useAction, useLoad } from '../ui/async.ts'
import { Failure, Progress } from '../ui/states.tsx'

const SHOWN = 50

interface BrowserProps {
  client: Client
  machine?: string
  start?: string
  onPick: (path: string) => void
}

export function FolderBrowser({ client, machine, start, onPick }: BrowserProps) {
  const [path, setPath] = useState(start)
  const [typed, setTyped] = useState<string>()
  const folder = useLoad(() => client.folder({ path, machine }), [path])
  const choosing = useAction()
  const shown = typed ?? (folder.loading || folder.error ? path : folder.value?.path) ?? ''
  const [limit, setLimit] = useState(SHOWN)
  const { parent, folders: all = [] } = folder.value ?? {}
  // Typing on after the path narrows the list.
  const matching = all.filter((each) => each.path.toLowerCase().startsWith(shown.toLowerCase()))
  const folders = matching.length ? matching : all

  function open(next: string) {
    setPath(next)
    setTyped(undefined)
    setLimit(SHOWN)
  }
  function openTyped(event: Event) {
    event.preventDefault()
    open(shown.trim())
  }
  async function choose() {
    onPick((await client.folder({ path: shown.trim(), machine })).path)
  }

  return (
    <>
      <form onSubmit={openTyped}>
        <input
          class="input"
          aria-label={t('Path')}
          autocapitalize="none"
          autocomplete="off"
          spellcheck={false}
          enterKeyHint="go"
          value={shown}
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        />
      </form>
      <Progress of={folder} />
      {folder.error && path !== '~' && (
        <button class="group row" onClick={() => open('~')}>
          <House /> {t('Go to the home folder')}
        </button>
      )}
      {folder.value && !folder.error && (
        <div class="group folder-list">
          {parent && (
            <button class="row" onClick={() => open(parent)}>
              <CornerLeftUp /> {t('Up one folder')}
            </button>
          )}
          {folders.slice(0, limit).map((each) => (
            <button class="row" onClick={() => open(each.path)}>
              <Folder />
              <span class="row-text">{each.name}</span>
              <ChevronRight />
            </button>
          ))}
          {folders.length > limit && (
            <button class="row muted" onClick={() => setLimit(limit * 4)}>
              {t('Show more ({count, number} left)', { count: folders.length - limit })}
            </button>
          )}
          {!folders.length && <p class="row muted">{t('No folders in here')}</p>}
        </div>
      )}
      <Failure message={choosing.error} />
      <button class="button primary" disabled={!shown || choosing.busy} onClick={() => choosing.run(choose)}>
        {t('Use this folder')}
      </button>
    </>
  )
}
