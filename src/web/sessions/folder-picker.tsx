import { CloudDownload, Folder, FolderOpen, FolderPlus } from 'lucide-preact'
import { useMemo, useState } from 'preact/hooks'
import { baseName } from '../../../lib/display/format.ts'
import { randomId, type Client } from '../../client/index.ts'
import type { Server } from '../server.ts'
import { useAction } from '../ui/async.ts'
import { Sheet } from '../ui/sheet.tsx'
import { Failure, Spinner } from '../ui/states.tsx'
import { TextField } from '../ui/text-field.tsx'
import { FolderBrowser } from './folder-browser.tsx'

const RECENT_SHOWN = 8

interface NewFolderProps {
  client: Client
  clone: boolean
  /** Where it goes unless the user says otherwise, with its final separator. */
  parent: string
  onMade: (path: string) => void
}

/** The name that git would give a clone. */
const nameIn = (url: string) => /([^/:\\]*?)(\.git)?[/\\]*$/.exec(url.trim())![1]

function NewFolder({ client, clone, parent, onMade }: NewFolderProps) {
  const [url, setUrl] = useState('')
  const [typed, setTyped] = useState<string>()
  const path = typed ?? parent + nameIn(url)
  // A second try after a lost reply gets the same clone.
  const id = useMemo(randomId, [url, path])
  const { busy, error, submit } = useAction()
  const make = async () =>
    onMade((await client.createFolder({ id, path: path.trim(), url: url.trim() || undefined })).path)
  return (
    <form class="stack" onSubmit={submit(make)}>
      {clone && (
        <TextField label="Repository URL" placeholder="https://github.com/you/project" value={url} onInput={setUrl} />
      )}
      <TextField label={clone ? 'Into the folder' : 'Path'} value={path} onInput={setTyped} />
      <Failure message={error} />
      <button class="button primary" disabled={busy || path === parent || (clone && !url.trim())}>
        {busy && <Spinner />}
        {clone ? (busy ? 'Cloning…' : 'Clone') : 'Make the folder'}
      </button>
    </form>
  )
}

const TITLES = { recent: 'Choose a folder', browse: 'Choose a folder', make: 'New folder', clone: 'Clone a repository' }

interface PickerProps {
  server: Server
  current?: string
  onPick: (path: string) => void
  onClose: () => void
}

export function FolderPicker({ server: { client, recentFolders }, current, onPick, onClose }: PickerProps) {
  const paths = new Set([current ?? [], recentFolders.value.slice(0, RECENT_SHOWN).map(({ path }) => path)].flat())
  const [step, setStep] = useState<keyof typeof TITLES>(paths.size ? 'recent' : 'browse')
  // Projects tend to lie side by side.
  const parent = current?.replace(/[^/\\]*$/, '') || '~/'
  function pick(path: string) {
    onPick(path)
    onClose()
  }
  return (
    <Sheet title={TITLES[step]} onClose={onClose}>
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
      {step === 'browse' && <FolderBrowser client={client} start={current} onPick={pick} />}
      {step === 'make' || step === 'clone' ? (
        <NewFolder client={client} clone={step === 'clone'} parent={parent} onMade={pick} />
      ) : (
        <div class="group">
          {step === 'recent' && (
            <button class="row" onClick={() => setStep('browse')}>
              <FolderOpen /> Another folder…
            </button>
          )}
          <button class="row" onClick={() => setStep('make')}>
            <FolderPlus /> New folder…
          </button>
          <button class="row" onClick={() => setStep('clone')}>
            <CloudDownload /> Clone a repository…
          </button>
        </div>
      )}
    </Sheet>
  )
}
