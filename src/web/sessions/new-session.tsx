import { FolderOpen } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { redirect } from '../location.ts'
import type { ScreenProps } from '../routes.tsx'
import { useAction, useLoad } from '../ui/async.ts'
import { Choices } from '../ui/choices.tsx'
import { baseName } from '../ui/format.ts'
import { Screen } from '../ui/screen.tsx'
import { Failure, Progress } from '../ui/states.tsx'
import { FolderBrowser } from './folder-browser.tsx'

const RECENT_SHOWN = 5

const TRUST = [
  { id: 'yes', label: 'Trust it', description: 'Its own hooks and settings apply. They can run commands as you.' },
  { id: 'no', label: 'Not now', description: 'The agent works here without them.' },
]

export default function NewSession({ server }: ScreenProps) {
  const { client } = server
  const [chosen, setChosen] = useState<{ agent?: string; cwd?: string; trust?: string }>({})
  const [browsing, setBrowsing] = useState(false)
  const start = useAction()
  const setup = useLoad(() => Promise.all([client.server(), client.recentFolders()]), [])
  const agents = setup.value?.[0].agents ?? []
  const recents = setup.value?.[1].folders ?? []

  const cwd = chosen.cwd ?? recents[0]?.path
  const last = recents.find(({ path }) => path === cwd)
  const agent = chosen.agent ?? (agents.find(({ name }) => name === last?.agent) ?? agents[0])?.name
  const folder = useLoad(() => (cwd && agent ? client.folder({ path: cwd, agent }) : undefined), [cwd, agent])
  const checked = !folder.loading && !folder.error ? folder.value : undefined
  const asksTrust = checked && checked.trusted === undefined
  const paths = new Set(recents.slice(0, RECENT_SHOWN).map(({ path }) => path))
  if (cwd) paths.add(cwd)
  const pickFolder = (path: string) => setChosen({ agent: chosen.agent, cwd: path })

  async function create() {
    const { mode, model } = (last?.agent === agent && last) || {}
    const trust = asksTrust && chosen.trust === 'yes' ? true : undefined
    const session = await client.createSession({ agent: agent!, cwd: cwd!, mode, model, trust })
    redirect(server.link(`/s/${session.id}`))
  }

  const footer = (
    <>
      <Failure message={start.error} />
      <button
        class="button primary"
        disabled={!checked || (asksTrust && !chosen.trust) || start.busy}
        onClick={() => start.run(create)}
      >
        Start session
      </button>
    </>
  )
  return (
    <Screen title="New session" subtitle={setup.value && `On ${setup.value[0].machine}`} footer={footer}>
      <Progress of={setup} />
      {setup.value && (
        <>
          <Choices
            legend="Folder"
            choices={[...paths].map((path) => ({ id: path, label: baseName(path), description: path }))}
            chosen={[cwd]}
            onPick={pickFolder}
          >
            <button class="row" onClick={() => setBrowsing(true)}>
              <FolderOpen /> {paths.size ? 'Choose another folder…' : 'Choose a folder…'}
            </button>
          </Choices>
          <Failure message={folder.error} retry={folder.reload} />
          {asksTrust && (
            <Choices
              legend="Do you trust this folder?"
              choices={TRUST}
              chosen={[chosen.trust]}
              onPick={(trust) => setChosen({ ...chosen, trust })}
            />
          )}
          <Choices
            legend="Agent"
            choices={agents.map(({ name, label, description }) => ({ id: name, label, description }))}
            chosen={[agent]}
            onPick={(name) => setChosen({ ...chosen, agent: name })}
          />
        </>
      )}
      {browsing && <FolderBrowser client={client} start={cwd} onPick={pickFolder} onClose={() => setBrowsing(false)} />}
    </Screen>
  )
}
