import type { Controls } from '../../../schemas/controls.ts'
import { notice } from '../../../lib/notices.ts'
import { Refusal } from '../../../lib/refusal.ts'
import type { Change } from './change.ts'

export function checkMode(mode: string | undefined, { modes }: Controls) {
  if (mode === undefined || modes.some(({ id }) => id === mode)) return
  const offer = modes.length > 0 ? `Its modes are: ${modes.map(({ id }) => id).join(', ')}.` : 'It has offered none.'
  throw new Refusal(400, 'unknown_mode', `This agent has no such mode. ${offer}`)
}

/** Sets a mode and a model, and says so in the transcript. Returns whether either is new. */
export function applySettings(change: Change, settings: { mode?: string; model?: string }, controls: Controls) {
  const { session, events } = change
  const before = events.length
  for (const setting of ['mode', 'model'] as const) {
    const [id, choices] = [settings[setting], controls[`${setting}s`]]
    if (id === undefined) continue
    const label = choices.find((choice) => choice.id === id)?.label ?? id
    if (id !== (session[setting] ?? choices[0]?.id)) change.log(notice(`${setting}_changed`, { id, label }))
    session[setting] = id
  }
  return events.length > before
}
