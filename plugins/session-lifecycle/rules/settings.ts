import type { Choice, Controls } from '../../../schemas/controls.ts'
import { Refusal } from '../../../lib/refusal.ts'
import type { Change } from './change.ts'

export function checkMode(mode: string | undefined, { modes }: Controls) {
  if (mode === undefined || modes.some(({ id }) => id === mode)) return
  const offer = modes.length > 0 ? `Its modes are: ${modes.map(({ id }) => id).join(', ')}.` : 'It has offered none.'
  throw new Refusal(400, 'unknown_mode', `This agent has no such mode. ${offer}`)
}

const labelOf = (choices: Choice[], chosen: string) => choices.find(({ id }) => id === chosen)?.label ?? chosen

/** Sets a mode and a model, and says so in the transcript. Returns whether either is new. */
export function applySettings(change: Change, { mode, model }: { mode?: string; model?: string }, controls: Controls) {
  const { session, events } = change
  const before = events.length
  if (mode !== undefined && mode !== (session.mode ?? controls.modes[0]?.id)) {
    change.notice('info', 'mode_changed', `Mode: ${labelOf(controls.modes, mode)}`)
  }
  if (model !== undefined && model !== (session.model ?? controls.models[0]?.id)) {
    change.notice('info', 'model_changed', `Model: ${labelOf(controls.models, model)}`)
  }
  session.mode = mode ?? session.mode
  session.model = model ?? session.model
  return events.length > before
}
