import { FolderOpen, GitBranch, SquareTerminal } from 'lucide-preact'
import { useMemo, useState } from 'preact/hooks'
import { baseName } from '../../../lib/display/format.ts'
import { TRUST_MEANS } from '../../../lib/display/session.ts'
import { describeCheckout } from '../../../lib/display/worktrees.ts'
import { isUnanswered } from '../../client/create-session.ts'
import { randomId, type CheckoutProgress, type Choice, type Folder, type HoldfastError } from '../../client/index.ts'
import { redirect } from '../location.ts'
import type { ScreenProps } from '../server.ts'
import { nameOf } from '../servers.ts'
import { Machines } from '../settings/machines.tsx'
import { useAction, useLoad } from '../ui/async.ts'
import { Choices } from '../ui/choices.tsx'
import { Screen } from '../ui/screen.tsx'
import { Failure, Progress } from '../ui/states.tsx'
import { FolderBrowser } from './folder-browser.tsx'

const RECENT_SHOWN = 5

const TRUST = [
  { id: 'yes', label: 'Trust it', description: TRUST_MEANS.yes },
  { id: 'no', label: 'Not now', description: TRUST_MEANS.no },
]

interface NewSessionChoices {
  cwd?: string
  last?: Folder['last']
  trust?: string
  worktree?: boolean
  agent?: string
  mode?: string
  model?: string
}

interface SelectProps {
  label: string
  choices: Choice[]
  value?: string
  onPick: (id: string) => void
}

function Select({ label, choices, value = choices[0]?.id, onPick }: SelectProps) {
  const about = choices.find(({ id }) => id === value)?.description
  return (
    <label class="row setting">
      {label}
      <select aria-label={label} value={value} onChange={({ currentTarget }) => onPick(currentTarget.value)}>
        {choices.map((choice) => (
          <option key={choice.id} value={choice.id}>
            {choice.label}
          </option>
        ))}
      </select>
      {about && <small>{about}</small>}
    </label>
  )
}

export default function NewSession({ server }: ScreenProps) {
  const { client, recentFolders } = server
  const [chosen, setChosen] = useState<NewSessionChoices>({})
  const [browsing, setBrowsing] = useState(false)
  const start = useAction()
  const setup = useLoad(() => server.refreshInfo(), [])
  const agents = setup.value?.agents ?? []

  // What was last chosen for the folder stands until the user chooses otherwise.
  const cwd = chosen.cwd ?? recentFolders[0]?.path
  const choose = (change: NewSessionChoices) => setChosen({ ...chosen, cwd, ...change })
  const last = chosen.last ?? recentFolders.find(({ path }) => path === cwd)
  const agent = agents.find(({ name }) => name === (chosen.agent ?? last?.agent)) ?? agents[0]
  const { modes = [], models = [] } = agent?.controls ?? {}
  const offered = (setting: 'mode' | 'model', choices: Choice[]) =>
    choices.find(({ id }) => id === (chosen[setting] ?? (last?.agent === agent?.name && last?.[setting])))?.id
  const [mode, model] = [offered('mode', modes), offered('model', models)]

  const folder = useLoad(
    () => (cwd && agent ? client.folder({ path: cwd, agent: agent.name }) : undefined),
    [cwd, agent?.name],
  )
  const known = folder.value?.path === cwd ? folder.value : undefined
  const checked = known && !folder.loading && !folder.error
  const asksTrust = known && known.trusted === undefined && !agent?.ownTrust
  const paths = new Set(recentFolders.slice(0, RECENT_SHOWN).map(({ path }) => path))
  if (cwd) paths.add(cwd)

  // Pressing Start again with the same choices gets the session whose reply was lost. The folder's last mode and
  // model are left out, since they may change when the server is back.
  const { worktree } = chosen
  const id = useMemo(randomId, [server, cwd, agent?.name, chosen.mode, chosen.model, !!worktree])
  const [checkout, setCheckout] = useState<CheckoutProgress>({ running: true })

  async function create() {
    const trust = asksTrust && chosen.trust === 'yes' ? true : undefined
    setCheckout({ running: true })
    const request = { id, agent: agent!.name, cwd: cwd!, mode, model, trust, worktree }
    const session = await client.createSession(request, { onProgress: setCheckout }).catch((cause: HoldfastError) => {
      if (!isUnanswered(cause)) throw cause
      throw new Error(
        'The server did not answer, so the session may have been made. If it was, Start session opens it.',
        { cause },
      )
    })
    redirect(server.link(`/s/${session.id}`))
  }

  const undecided = asksTrust && !chosen.trust
  const label = undecided ? 'First say whether you trust this folder' : 'Start session'
  const footer = (
    <>
      <Failure message={start.error} />
      <button class="button primary" disabled={!checked || undecided || start.busy} onClick={() => start.run(create)}>
        {start.busy && worktree ? describeCheckout(checkout) : label}
      </button>
    </>
  )
  return (
    <Screen title="New session" subtitle={`On ${nameOf(server)}`} footer={footer}>
      <Machines server={server} path="/new" />
      <Progress of={setup} />
      {agents.some(({ imports }) => imports) && (
        <a class="group row" href={server.link('/imports')}>
          <SquareTerminal /> Continue a session from a terminal…
        </a>
      )}
      {agent && (
        <>
          <Choices
            legend="Folder"
            choices={[...paths].map((path) => ({ id: path, label: baseName(path), description: path }))}
            chosen={[cwd]}
            onPick={(path) => setChosen({ cwd: path })}
          >
            <button class="row" onClick={() => setBrowsing(true)}>
              <FolderOpen /> {paths.size ? 'Choose another folder…' : 'Choose a folder…'}
            </button>
          </Choices>
          <Failure message={folder.error} retry={folder.reload} />
          {known?.git && (
            <label class="group row">
              <GitBranch />
              <span class="row-text">
                Use a worktree
                <small>A copy and a branch of its own, from the current commit</small>
              </span>
              <input
                type="checkbox"
                checked={!!chosen.worktree}
                onChange={() => choose({ worktree: !chosen.worktree })}
              />
            </label>
          )}
          {asksTrust && (
            <Choices
              legend="Do you trust this folder?"
              choices={TRUST}
              chosen={[chosen.trust]}
              onPick={(trust) => choose({ trust })}
            />
          )}
          <div class="group">
            <Select
              label="Agent"
              choices={agents.map(({ name, label, description }) => ({ id: name, label, description }))}
              value={agent.name}
              onPick={(name) => choose({ agent: name, mode: undefined, model: undefined })}
            />
            {modes.length > 1 && (
              <Select label="Permissions" choices={modes} value={mode} onPick={(id) => choose({ mode: id })} />
            )}
            {models.length > 1 && (
              <Select label="Model" choices={models} value={model} onPick={(id) => choose({ model: id })} />
            )}
          </div>
          {agent.ownTrust && (
            <p class="muted">
              {agent.label} decides by itself whether to load this folder's hooks and settings, which can run commands
              as you.
            </p>
          )}
        </>
      )}
      {browsing && (
        <FolderBrowser
          client={client}
          start={cwd}
          onPick={({ path, last }) => setChosen({ cwd: path, last })}
          onClose={() => setBrowsing(false)}
        />
      )}
    </Screen>
  )
}
