import type { AgentDefinition } from '../adapter.ts'

export const demo: AgentDefinition = {
  name: 'demo',
  label: 'Demo (scripted)',
  description: 'A fixed script, not a model. It needs no account, and runs and changes nothing.',
  adapter: import.meta.resolve('#src/agents/demo/adapter.js'),
  needsNoTrust: true,
  controls: {
    steer: true,
    modes: [
      { id: 'default', label: 'Ask first', description: 'Asks before its pretend command', asks: true },
      { id: 'acceptEdits', label: 'Accept edits', description: 'Still asks before its pretend command', asks: true },
      { id: 'plan', label: 'Plan', description: 'Proposes a plan first', asks: true },
    ],
    models: [],
    commands: [
      { name: 'echo', description: 'Repeat the message, with no tools', hint: 'text' },
      { name: 'question', description: 'Ask you two questions' },
      { name: 'plan', description: 'Propose a plan' },
      { name: 'subagent', description: 'Hand a search to a subagent' },
      { name: 'slow', description: 'Write for half a minute, so that you can try a reconnect' },
      { name: 'error', description: 'End the turn with an error' },
    ],
  },
}
