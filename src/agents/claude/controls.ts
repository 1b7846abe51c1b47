import type { ModelInfo, SlashCommand } from '@anthropic-ai/claude-agent-sdk/core'
import type { Controls } from '../../../schemas/controls.ts'
import { modesFor } from './modes.ts'

const DEFAULT_MODEL = { id: 'default', label: 'Default', description: 'What your Claude Code settings choose' }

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

/** Claude Code names these itself, but only once it has had a message, which is too late for the first. */
const FOR_A_TERMINAL = ['color', 'doctor', 'focus', 'reload-plugins']

export const commandsOf = (commands: SlashCommand[]): Controls['commands'] =>
  commands
    .filter(({ name, builtin }) => !name.startsWith('__') && !(builtin && FOR_A_TERMINAL.includes(name)))
    .map(({ name, description, argumentHint }) => ({ name, description, hint: argumentHint || undefined }))
