import {
  Bot,
  Folder,
  GitBranch,
  Laptop,
  ShieldCheck,
  ShieldQuestion,
  SlidersHorizontal,
  type LucideIcon,
} from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import { useState } from 'preact/hooks'
import { baseName } from '../../../lib/display/format.ts'
import { TRUST_MEANS } from '../../../lib/display/session.ts'
import type { Choice } from '../../client/index.ts'
import { isOffline } from '../connection.tsx'
import { redirect } from '../location.ts'
import type { Server } from '../server.ts'
import { nameOf, serverAt, servers } from '../servers.ts'
import { Choices } from '../ui/choices.tsx'
import { Picker } from '../ui/picker.tsx'
import { Sheet } from '../ui/sheet.tsx'
import { Failure } from '../ui/states.tsx'
import { TextField } from '../ui/text-field.tsx'
import type { Task } from './use-task.ts'

const TRUST = [
  { id: 'yes', label: 'Trust it', description: TRUST_MEANS.yes },
  { id: 'no', label: 'Not now', description: TRUST_MEANS.no },
]

const labels = (choices: Choice[]) => Object.fromEntries(choices.map(({ id, label }) => [id, label]))

interface ChipProps {
  icon: LucideIcon
  label?: string
  pressed?: boolean
  onClick: () => void
  children: ComponentChildren
}

const Chip = ({ icon: Icon, label, pressed, onClick, children }: ChipProps) => (
  <button class="chip" aria-label={label} aria-pressed={pressed} onClick={onClick}>
    <Icon />
    <span class="clip">{children}</span>
  </button>
)

export const TrustChoices = ({ task, onPick }: { task: Task; onPick?: () => void }) => (
  <Choices
    legend="Do you trust this folder?"
    choices={TRUST}
    chosen={task.chosen.trust === undefined ? [] : [task.chosen.trust ? 'yes' : 'no']}
    onPick={(id) => {
      task.choose({ trust: id === 'yes' })
      onPick?.()
    }}
  />
)

function WorktreeSheet({ task, onClose }: { task: Task; onClose: () => void }) {
  const { base, setup = '', chosen, choose, repository } = task
  const { branches = [], suggestedSetup } = repository.value ?? {}
  return (
    <Sheet title="Worktree" onClose={onClose}>
      <p class="muted">A copy of the repository on a branch of its own, so your checkout stays as it is.</p>
      <Failure message={repository.error} retry={repository.reload} />
      {branches.length > 0 ? (
        <label class="field">
          <span>Start from</span>
          <select
            class="input"
            value={base ?? ''}
            onChange={({ currentTarget }) => choose({ base: currentTarget.value || undefined })}
          >
            {!base && <option value="">The current commit</option>}
            {[...new Set([base ?? [], branches].flat())].map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
      ) : (
        <TextField
          label="Start from"
          placeholder="The current branch"
          value={base}
          onInput={(name) => choose({ base: name.trim() || undefined })}
        />
      )}
      <TextField
        label="New branch"
        placeholder="Named after the task"
        value={chosen.branch}
        onInput={(branch) => choose({ branch })}
      />
      {/* A suggestion that comes late must not land in a field that is being written in. */}
      <div onFocusIn={() => task.offline || choose({ setup })}>
        <TextField
          label="Set-up command"
          placeholder={task.setup === undefined && task.offline ? 'As last time' : 'None'}
          value={setup}
          onInput={(command) => choose({ setup: command })}
        />
      </div>
      {suggestedSetup && suggestedSetup !== setup && (
        <button class="link" onClick={() => choose({ setup: suggestedSetup })}>
          Use “{suggestedSetup}”, as the lockfile suggests
        </button>
      )}
      <p class="muted">
        It runs before the agent starts, if you trust the folder, and is remembered for the repository.
      </p>
      <button class="button primary" onClick={onClose}>
        Done
      </button>
    </Sheet>
  )
}

/** What was written goes along to the other machine. */
function switchMachine(from: Server, to: Server) {
  const { text, files } = from.taskDraft
  to.taskDraft.append(text.value)
  to.taskDraft.attach(files.value)
  from.taskDraft.clear()
  redirect(to.link('/new'))
}

export function TaskChips({ server, task, onFolder }: { server: Server; task: Task; onFolder: () => void }) {
  const { cwd, agent, agents, worktree, chosen, choose } = task
  const [sheet, setSheet] = useState<'worktree' | 'trust'>()
  const close = () => setSheet(undefined)
  const machines = servers.value.map((each) => ({
    id: each.url,
    label: nameOf(each) + (isOffline(each) ? ' (offline)' : ''),
  }))
  const plan =
    [task.base && `from ${task.base}`, chosen.branch?.trim(), task.setup].filter(Boolean).join(' · ') || 'Options'
  const trust = chosen.trust ? 'Trusted' : worktree && task.setup ? 'Not trusted: no set-up' : 'Not trusted'
  return (
    <div class="task-chips" role="group" aria-label="Where and how it runs">
      {machines.length > 1 && (
        <Picker
          label="Run on"
          icon={Laptop}
          options={labels(machines)}
          value={server.url}
          onPick={(url) => switchMachine(server, serverAt(url!)!)}
        />
      )}
      <Chip icon={Folder} label={cwd && `Folder: ${baseName(cwd)}`} onClick={onFolder}>
        {cwd ? baseName(cwd) : 'Folder'}
      </Chip>
      {task.git && (
        <Chip icon={GitBranch} pressed={worktree} onClick={() => choose({ worktree: !worktree })}>
          Worktree
        </Chip>
      )}
      {worktree && (
        <Chip icon={SlidersHorizontal} label={`Worktree options: ${plan}`} onClick={() => setSheet('worktree')}>
          {plan}
        </Chip>
      )}
      {agent && (
        <Picker
          label="Agent"
          icon={Bot}
          options={Object.fromEntries(agents.map(({ name, label }) => [name, label]))}
          value={agent.name}
          onPick={(name) => choose({ agent: name, mode: undefined, model: undefined })}
        />
      )}
      {task.needsTrust && !task.asksTrust && (
        <Chip icon={chosen.trust ? ShieldCheck : ShieldQuestion} onClick={() => setSheet('trust')}>
          {trust}
        </Chip>
      )}
      {sheet === 'worktree' && <WorktreeSheet task={task} onClose={close} />}
      {sheet === 'trust' && (
        <Sheet title="Trust" onClose={close}>
          <TrustChoices task={task} onPick={close} />
        </Sheet>
      )}
    </div>
  )
}

/** The mode and the model sit in the message box, as they do in a conversation. */
export function AgentChips({ task }: { task: Task }) {
  const { agent, modes, models, choose } = task
  return (
    <>
      {modes.length > 1 && (
        <Picker
          label="Permissions"

          options={labels(modes)}
          value={task.mode?.id}
          onPick={(mode) => choose({ agent: agent!.name, mode })}
        />
      )}
      {models.length > 1 && (
        <Picker
          label="Model"

          options={labels(models)}
          value={task.model?.id}
          onPick={(model) => choose({ agent: agent!.name, model })}
        />
      )}
    </>
  )
}
