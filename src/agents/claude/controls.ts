import type { ModelInfo, SlashCommand } from '@anthropic-ai/claude-agent-sdk/core'
import type { Controls } from '../../../schemas/controls.ts'

const DEFAULT_MODEL = { id: 'default', label: 'Default', description: 'What your Claude Code settings choose' }

/** What is offered before Claude Code has run and named its own models and commands. */
export const CONTROLS: Controls = {
  steer: true,
  modes: [
    { id: 'default', label: 'Ask first', description: 'Asks before edits and commands' },
    { id: 'acceptEdits', label: 'Accept edits', description: 'Edits files freely, and asks before most commands' },
    { id: 'plan', label: 'Plan', description: 'Reads, then proposes a plan before it changes anything' },
  ],
  models: [
    DEFAULT_MODEL,
    { id: 'opus', label: 'Opus' },
    { id: 'sonnet', label: 'Sonnet' },
    { id: 'haiku', label: 'Haiku' },
  ],
  commands: [
    { name: 'clear', description: 'Start again with an empty context' },
    { name: 'compact', description: 'Replace the context with a summary', hint: 'what to keep' },
  ],
}

export const modelsOf = (models: ModelInfo[]): Controls['models'] => [
  DEFAULT_MODEL,
  ...models
    .filter(({ value }) => value !== DEFAULT_MODEL.id)
    .map(({ value, displayName, description }) => ({ id: value, label: displayName, description })),
]

export const commandsOf = (commands: SlashCommand[]): Controls['commands'] =>
  commands
    .filter(({ name }) => !name.startsWith('__'))
    .map(({ name, description, argumentHint }) => ({ name, description, hint: argumentHint || undefined }))
