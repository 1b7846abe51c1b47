import { Bot, Folder, GitBranch, ShieldCheck, ShieldQuestion, SlidersHorizontal, type LucideIcon } from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import { useState } from 'preact/hooks'
import { baseName } from '../../../lib/display/format.ts'
import { TRUST_MEANS } from '../../../lib/display/session.ts'
import { t } from '../../../lib/i18n/index.ts'
import { translateChoice } from '../../../lib/i18n/server-words.ts'
import type { Choice } from '../../client/index.ts'
import { MachinePicker } from '../fleet/machine-picker.tsx'
import type { Server } from '../server.ts'
import { Choices } from '../ui/choices.tsx'
import { Picker } from '../ui/picker.tsx'
import { Sheet } from '../ui/sheet.tsx'
import { Failure } from '../ui/states.tsx'
import { TextField } from '../ui/text-field.tsx'
import type { Task } from './use-task.ts'

const trustChoices = () => [
  { id: 'yes', label: t('Trust it'), description: TRUST_MEANS.yes },
  { id: 'no', label: t('Not now'), description: TRUST_MEANS.no },
]

const labels = (choices: Choice[]) =>
  Object.fromEntries(choices.map(translateChoice).map(({ id, label }) => [id, label]))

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
    legend={t('Do you trust this folder?')}
    choices={trustChoices()}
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
    <Sheet title={t('Worktree')} onClose={onClose}>
      <p class="muted">{t('A copy of the repository on a branch of its own, so your checkout stays as it is.')}</p>
      <Failure message={repository.error} retry={repository.reload} />
      {branches.length > 0 ? (
        <label class="field">
          <span>{t('Start from')}</span>
          <select
            class="input"
            value={base ?? ''}
            onChange={({ currentTarget }) => choose({ base: currentTarget.value || undefined })}
          >
            {!base && <option value="">{t('The current commit')}</option>}
            {[...new Set([base ?? [], branches].flat())].map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
      ) : (
        <TextField
          label={t('Start from')}
          placeholder={t('The current branch')}
          value={base}
          onInput={(name) => choose({ base: name.trim() || undefined })}
        />
      )}
      <TextField
        label={t('New branch')}
        placeholder={t('Named after the task')}
        value={chosen.branch}
        onInput={(branch) => choose({ branch })}
      />
      {/* A suggestion that comes late must not land in a field that is being written in. */}
      <div onFocusIn={() => task.offline || choose({ setup })}>
        <TextField
          label={t('Set-up command')}
          placeholder={task.setup === undefined && task.offline ? t('As last time') : t('None')}
          value={setup}
          onInput={(command) => choose({ setup: command })}
        />
      </div>
      {suggestedSetup && suggestedSetup !== setup && (
        <button class="link" onClick={() => choose({ setup: suggestedSetup })}>
          {t('Use “{command}”, as the lockfile suggests', { command: suggestedSetup })}
        </button>
      )}
      <p class="muted">
        {t('It runs before the agent starts, if you trust the folder, and is remembered for the repository.')}
      </p>
      <button class="button primary" onClick={onClose}>
        {t('Done')}
      </button>
    </Sheet>
  )
}

export function TaskChips({ server, task, onFolder }: { server: Server; task: Task; onFolder: () => void }) {
  const { cwd, agent, agents, worktree, chosen, choose } = task
  const [sheet, setSheet] = useState<'worktree' | 'trust'>()
  const close = () => setSheet(undefined)
  const plan =
    [task.base && t('from {branch}', { branch: task.base }), chosen.branch?.trim(), task.setup]
      .filter(Boolean)
      .join(' · ') || t('Options')
  const trust = chosen.trust ? t('Trusted') : worktree && task.setup ? t('Not trusted: no set-up') : t('Not trusted')
  return (
    <div class="task-chips" role="group" aria-label={t('Where and how it runs')}>
      <MachinePicker server={server} machine={task.place.machine} />
      <Chip icon={Folder} label={cwd && t('Folder: {folder}', { folder: baseName(cwd) })} onClick={onFolder}>
        {cwd ? baseName(cwd) : t('Folder')}
      </Chip>
      {task.git && (
        <Chip icon={GitBranch} pressed={worktree} onClick={() => choose({ worktree: !worktree })}>
          {t('Worktree')}
        </Chip>
      )}
      {worktree && (
        <Chip
          icon={SlidersHorizontal}
          label={t('Worktree options: {plan}', { plan })}
          onClick={() => setSheet('worktree')}
        >
          {plan}
        </Chip>
      )}
      {agent && (
        <Picker
          label={t('Agent')}
          icon={Bot}
          options={Object.fromEntries(agents.map(({ name, label }) => [name, label]))}
          value={agent.name}
          onPick={(name) => choose({ agent: name, mode: undefined, model: undefined, effort: undefined })}
        />
      )}
      {task.needsTrust && !task.asksTrust && (
        <Chip icon={chosen.trust ? ShieldCheck : ShieldQuestion} onClick={() => setSheet('trust')}>
          {trust}
        </Chip>
      )}
      {sheet === 'worktree' && <WorktreeSheet task={task} onClose={close} />}
      {sheet === 'trust' && (
        <Sheet title={t('Trust')} onClose={close}>
          <TrustChoices task={task} onPick={close} />
        </Sheet>
      )}
    </div>
  )
}

/** The mode and the model sit in the message box, as they do in a conversation. */
export function AgentChips({ task }: { task: Task }) {
  const { agent, modes, models, efforts, choose } = task
  return (
    <div class="agent-chips">
      {modes.length > 1 && (
        <Picker
          label={t('Permissions')}
          options={labels(modes)}
          value={task.mode?.id}
          onPick={(mode) => choose({ agent: agent!.name, mode })}
        />
      )}
      {models.length > 1 && (
        <Picker
          label={t('Model')}
          options={labels(models)}
          value={task.model?.id}
          onPick={(model) => choose({ agent: agent!.name, model })}
        />
      )}
      {efforts.length > 1 && (
        <Picker
          label={t('Effort')}
          any={translateChoice(efforts[0]!).label}
          options={labels(efforts.slice(1))}
          value={task.effort?.id === 'auto' ? undefined : task.effort?.id}
          onPick={(effort) => choose({ agent: agent!.name, effort: effort ?? 'auto' })}
        />
      )}
    </div>
  )
}
