import type { Controls } from '../../../schemas/controls.ts'
import type { Session } from '../../../schemas/session.ts'
import { notice } from '../../../lib/notices.ts'
import { Refusal } from '../../../lib/refusal.ts'
import type { Change } from './change.ts'

export function checkMode(mode: string | undefined, { modes }: Controls) {
  if (mode === undefined || modes.some(({ id }) => id === mode)) return
  const offer = modes.length > 0 ? `Its modes are: ${modes.map(({ id }) => id).join(', ')}.` : 'It has offered none.'
  throw new Refusal(400, 'unknown_mode', `This agent has no such mode. ${offer}`)
}

/** `auto` is always accepted, and so is anything while the agent has not said what it offers. */
export function checkEffort(effort: string | undefined, { efforts = [] }: Controls) {
  if (!chosenEffort(effort) || efforts.length === 0 || efforts.some(({ id }) => id === effort)) return
  const offer = efforts.map(({ id }) => id).join(', ')
  throw new Refusal(400, 'unknown_effort', `This agent has no such effort. Its efforts are: ${offer}.`)
}

/** `auto` is the same as no choice. */
export const chosenEffort = (effort: string | undefined) => (effort === 'auto' ? undefined : effort)

type Settings = Pick<Session, 'mode' | 'model' | 'effort'>

/** Sets a mode, a model and an effort, and says so in the transcript. Returns whether any is new. */
export function applySettings(change: Change, settings: Settings, controls: Controls) {
  const { session, events } = change
  const before = events.length
  for (const setting of ['mode', 'model', 'effort'] as const) {
    const [id, choices = []] = [settings[setting], controls[`${setting}s`]]
    if (id === undefined) continue
    const label = choices.find((choice) => choice.id === id)?.label ?? id
    const old = session[setting] ?? choices[0]?.id ?? 'auto'
    if (id !== old) change.log(notice(`${setting}_changed`, { id, label }))
    session[setting] = setting === 'effort' ? chosenEffort(id) : id
  }
  return events.length > before
}
