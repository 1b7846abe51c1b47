// The modes, models, efforts and slash commands that a Claude Code session offers.
import type { ModelInfo, PermissionMode, Settings, SlashCommand } from '@anthropic-ai/claude-agent-sdk/core'
import type { Choice, Controls } from '../../../schemas/controls.ts'

export const LABEL = 'Claude Code'
export const BYPASS = 'bypassPermissions'

const MODES: (Choice & { id: PermissionMode })[] = [
  { id: 'default', label: 'Ask first', description: 'Asks before edits and commands', asks: true },
  {
    id: 'acceptEdits',
    label: 'Accept edits',
    description: 'Edits files freely, and asks before most commands',
    asks: true,
  },
  { id: 'plan', label: 'Plan', description: 'Reads, then proposes a plan before it changes anything', asks: true },
  { id: 'auto', label: 'Auto', description: 'Acts by itself, and a model checks each action for risk' },
  { id: 'dontAsk', label: 'Never ask', description: 'Refuses whatever your rules do not allow, questions too' },
  { id: BYPASS, label: 'Allow everything', description: 'Runs any command without asking. Only for a sandbox' },
]

/** Claude Code exits if root asks it to allow everything, unless it has been told that it is in a sandbox. */
const mayBypass = () => process.getuid?.() !== 0 || process.env.IS_SANDBOX === '1'

/** The modes that the user's settings and models leave open. The first is the one that the settings start in. */
export function modesFor({ permissions = {}, disableAutoMode }: Settings = {}, models?: ModelInfo[]) {
  const closed: Partial<Record<PermissionMode, unknown>> = {
    auto: disableAutoMode || permissions.disableAutoMode || models?.every((model) => !model.supportsAutoMode),
    // As in a terminal, only the settings turn it on.
    dontAsk: permissions.defaultMode !== 'dontAsk',
    [BYPASS]: permissions.disableBypassPermissionsMode || !mayBypass(),
  }
  const rank = ({ id }: Choice) => Number(id !== permissions.defaultMode)
  return MODES.filter(({ id }) => !closed[id]).sort((a, b) => rank(a) - rank(b))
}

const DEFAULT_MODEL = { id: 'default', label: 'Default', description: 'What your Claude Code settings choose' }

const EFFORTS: Choice[] = [
  { id: 'auto', label: 'Default' },
  { id: 'low', label: 'Low' },
  { id: 'medium', label: 'Medium' },
  { id: 'high', label: 'High' },
  { id: 'xhigh', label: 'Extra high' },
  { id: 'max', label: 'Maximum' },
]

/** What is offered before Claude Code has run and named its own models and commands. */
export const CONTROLS: Controls = {
  steer: true,
  modes: modesFor(),
  models: [
    DEFAULT_MODEL,
    { id: 'opus', label: 'Opus' },
    { id: 'sonnet', label: 'Sonnet' },
    { id: 'haiku', label: 'Haiku' },
  ],
  efforts: EFFORTS,
  commands: [
    { name: 'clear', description: 'Start again with an empty context' },
    { name: 'compact', description: 'Replace the context with a summary', hint: 'what to keep' },
  ],
}

export const modelsOf = (models: ModelInfo[]): Controls['models'] => [
  DEFAULT_MODEL,
  ...models
    .filter(({ value }) => value !== DEFAULT_MODEL.id)
    .map(({ value, displayName, description, supportedEffortLevels: efforts = [] }) => ({
      id: value,
      label: displayName,
      description,
      efforts,
    })),
]

/** Claude Code names these itself, but only once it has had a message, which is too late for the first. */
const FOR_A_TERMINAL = ['color', 'doctor', 'focus', 'reload-plugins']

export const commandsOf = (commands: SlashCommand[]): Controls['commands'] =>
  commands
    .filter(({ name, builtin }) => !name.startsWith('__') && !(builtin && FOR_A_TERMINAL.includes(name)))
    .map(({ name, description, argumentHint }) => ({ name, description, hint: argumentHint || undefined }))
