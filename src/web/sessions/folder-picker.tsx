import { CloudDownload, Folder, FolderOpen, FolderPlus } from 'lucide-preact'
import { useMemo, useState } from 'preact/hooks'
import { baseName } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import { randomId, type Client } from '../../client/index.ts'
import type { Place } from '../fleet/place.ts'
import { useAction } from '../ui/async.ts'
import { Sheet } from '../ui/sheet.tsx'
import { Failure, Spinner } from '../ui/states.tsx'
import { TextField } from '../ui/text-field.tsx'
import { FolderBrowser } from './folder-browser.tsx'

const RECENT_SHOWN = 8
// untranslated: an address
const EXAMPLE_URL = 'https://github.com/you/project'

interface NewFolderProps {
  client: Client
  machine?: string
  clone: boolean
  /** Where it goes unless the user says otherwise, with its final separator. */
  parent: string
  onMade: (path: string) => void
}

/** The name that git would give a clone. */
const nameIn = (url: string) => /([^/:\\]*?)(\.git)?[/\\]*$/.exec(url.trim())![1]

function NewFolder({ client, machine, clone, parent, onMade }: NewFolderProps) {
  const [url, setUrl] = useState('')
  const [typed, setTyped] = useState<string>()
  const path = typed ?? parent + nameIn(url)
  // A second try after a lost reply gets the same clone.
  const id = useMemo(randomId, [url, path])
  const { busy, error, submit } = useAction()
  const make = async () =>
    onMade((await client.createFolder({ id, machine, path: path.trim(), url: url.trim() || undefined })).path)
  return (
    <form class="stack" onSubmit={submit(make)}>
      {clone && <TextField label={t('Repository URL')} placeholder={EXAMPLE_URL} value={url} onInput={setUrl} />}
      <TextField label={clone ? t('Into the folder') : t('Path')} value={path} onInput={setTyped} />
      <Failure message={error} />
      <button class="button primary" disabled={busy || path === parent || (clone && !url.trim())}>
        {busy && <Spinner />}
        {clone ? (busy ? t('Cloning…') : t('Clone')) : t('Make the folder')}
      </button>
    </form>
  )
}

const titles = () => ({
  recent: t('Choose a folder'),
  browse: t('Choose a folder'),
  make: t('New folder'),
  clone: t('Clone a repository'),
})

interface PickerProps {
  client: Client
  place: Place
  current?: string
  onPick: (path: string) => void
  onClose: () => void
}

export function FolderPicker({ client, place: { machine, recentFolders }, current, onPick, onClose }: PickerProps) {
  const paths = new Set([current ?? [], recentFolders.value.slice(0, RECENT_SHOWN).map(({ path }) => path)].flat())
  const [step, setStep] = useState<keyof ReturnType<typeof titles>>(paths.size ? 'recent' : 'browse')
  // Projects tend to lie side by side.
  const parent = current?.replace(/[^/\\]*$/, '') || '~/'
  function pick(path: string) {
    onPick(path)
    onClose()
  }
  return (
    <Sheet title={titles()[step]} onClose={onClose}>
      {step === 'recent' && (
        <div class="group">
          {[...paths].map((path) => (
            <button key={path} class="row" aria-current={path === current} onClick={() => pick(path)}>
              <Folder />
              <span class="row-text">
                {baseName(path)}
                <small class="clip">{path}</small>
              </span>
            </button>
          ))}
        </div>
      )}
      {step === 'browse' && <FolderBrowser client={client} machine={machine} start={current} onPick={pick} />}
      {step === 'make' || step === 'clone' ? (
        <NewFolder client={client} machine={machine} clone={step === 'clone'} parent={parent} onMade={pick} />
      ) : (
        <div class="group">
          {step === 'recent' && (
            <button class="row" onClick={() => setStep('browse')}>
              <FolderOpen /> {t('Another folder…')}
            </button>
          )}
          <button class="row" onClick={() => setStep('make')}>
            <FolderPlus /> {t('New folder…')}
          </button>
          <button class="row" onClick={() => setStep('clone')}>
            <CloudDownload /> {t('Clone a repository…')}
          </button>
        </div>
      )}
    </Sheet>
  )
}
