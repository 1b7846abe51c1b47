import { ChevronDown } from 'lucide-preact'
import { useState } from 'preact/hooks'
import type { Choice, Controls, Conversation, Session } from '../../client/index.ts'
import { explain } from '../ui/async.ts'
import { Choices } from '../ui/choices.tsx'
import { Sheet } from '../ui/sheet.tsx'
import { Failure } from '../ui/states.tsx'

type Setting = 'mode' | 'model'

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
  const [asked, setAsked] = useState<Partial<Record<Setting, string>>>({})

  function describe(setting: Setting, legend: string, choices: Choice[]) {
    // An ack comes after the state that it confirms, but the props follow only with the next frame.
    const id = (conversation.view.session ?? session)[setting] ?? choices[0]?.id
    return { setting, legend, choices, id, label: choices.find((choice) => choice.id === id)?.label ?? id }
  }
  const settings = [
    describe('mode', 'Permissions', controls.modes),
    describe('model', 'Model', controls.models),
  ].filter(({ choices }) => choices.length > 1)
  if (!settings.length) return null

  function choose(setting: Setting, id: string) {
    setError(undefined)
    setAsked((all) => ({ ...all, [setting]: id }))
    conversation
      .configure({ [setting]: id })
      .catch((refusal) => setError(explain(refusal)))
      .finally(() => setAsked((all) => (all[setting] === id ? { ...all, [setting]: undefined } : all)))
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
              choices={choices}
              chosen={[asked[setting] ?? id]}
              onPick={(picked) => choose(setting, picked)}
            />
          ))}
        </Sheet>
      )}
    </>
  )
}
