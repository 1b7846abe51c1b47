import { ChevronDown } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { messageOf } from '../../../lib/text.ts'
import type { Choice, Controls, Conversation, Session } from '../../client/index.ts'
import { SLOW_MS, useAfter } from '../ui/async.ts'
import { Choices } from '../ui/choices.tsx'
import { Sheet } from '../ui/sheet.tsx'
import { Failure } from '../ui/states.tsx'
import { viewOf } from '../ui/store.ts'

type AgentSetting = 'mode' | 'model'

/** The mode and the model, as far as the agent offers a choice. */
export function AgentSettings({
  conversation,
  session,
  controls,
}: {
  conversation: Conversation
  session: Session
  controls: Controls
}) {
  const [open, setOpen] = useState(false)
  const [error, setError] = useState<string>()
  // From the outbox, so that a choice that waits is still shown after a reload.
  const { commands } = viewOf(conversation)
  const asked = (setting: AgentSetting) =>
    commands.flatMap(({ command }) => (command.type === 'configure' && command[setting]) || []).at(-1)
  const waiting = useAfter(!!(asked('mode') ?? asked('model')), SLOW_MS)
  const [, redraw] = useState<object>()

  function describe(setting: AgentSetting, legend: string, choices: Choice[]) {
    // An ack comes after the state that it confirms, but the props follow only with the next frame.
    const id = (viewOf(conversation).session ?? session)[setting] ?? choices[0]?.id
    return { setting, legend, choices, id, label: choices.find((choice) => choice.id === id)?.label ?? id }
  }
  const settings = [
    describe('mode', 'Permissions', controls.modes),
    describe('model', 'Model', controls.models),
  ].filter(({ choices }) => choices.length > 1)
  if (!settings.length) return null

  function choose(setting: AgentSetting, id: string) {
    setError(undefined)
    conversation.configure({ [setting]: id }).catch((refusal) => setError(messageOf(refusal)))
    // The props follow only with the next frame.
    redraw({})
  }
  // The chip shows only what the server has confirmed. The default model goes without saying.
  const summary = settings
    .filter(({ id, choices }, index) => index === 0 || id !== choices[0]?.id)
    .map(({ label }) => label)
    .join(' · ')
  return (
    <>
      <button class="chip" aria-label={`Agent settings: ${summary}`} onClick={() => setOpen(true)}>
        <span class="clip">{summary}</span>
        <ChevronDown />
      </button>
      {open && (
        <Sheet title="Agent settings" onClose={() => setOpen(false)}>
          <Failure message={error} />
          {settings.map(({ setting, legend, choices, id }) => (
            <Choices
              legend={legend}
              choices={choices.map((each) =>
                waiting && each.id === asked(setting) ? { ...each, badge: 'Waiting' } : each,
              )}
              chosen={[asked(setting) ?? id]}
              onPick={(picked) => choose(setting, picked)}
            />
          ))}
        </Sheet>
      )}
    </>
  )
}
