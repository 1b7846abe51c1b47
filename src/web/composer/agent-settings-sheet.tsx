import { useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import type { Choice, Conversation } from '../../client/index.ts'
import { errorText } from '../language/errors.ts'
import { SLOW_MS, useAfter } from '../ui/async.ts'
import { Choices } from '../ui/choices.tsx'
import { Sheet } from '../ui/sheet.tsx'
import { Failure } from '../ui/states.tsx'
import { viewOf } from '../ui/store.ts'
import { McpServers } from './mcp-servers.tsx'

interface AgentSetting {
  name: 'mode' | 'model' | 'effort'
  choices: Choice[]
  /** What the server has confirmed. */
  id: string
}

export default function AgentSettingsSheet({
  conversation,
  settings,
  onClose,
}: {
  conversation: Conversation
  settings: AgentSetting[]
  onClose: () => void
}) {
  const [error, setError] = useState<string>()
  const [, redraw] = useState<object>()
  // From the outbox, so that a choice that waits is still shown after a reload.
  const { commands } = viewOf(conversation)
  const asked = (name: AgentSetting['name']) =>
    commands.flatMap(({ command }) => (command.type === 'configure' && command[name]) || []).at(-1)
  const waiting = useAfter(
    settings.some(({ name }) => asked(name)),
    SLOW_MS,
  )

  function choose(name: AgentSetting['name'], id: string) {
    setError(undefined)
    conversation.configure({ [name]: id }).catch((refusal) => setError(errorText(refusal)))
    // The view is announced only with the next frame.
    redraw({})
  }
  const legends = { mode: t('Permissions'), model: t('Model'), effort: t('Effort') }
  return (
    <Sheet title={t('Agent settings')} onClose={onClose}>
      <Failure message={error} />
      {settings.map(({ name, choices, id }) => {
        const chosen = asked(name) ?? viewOf(conversation).session?.[name] ?? id
        // A mode says what it allows before it is chosen. The others are cells, so that all three fit on a phone.
        const cells = name !== 'mode'
        const about = cells && choices.find((each) => each.id === chosen)?.description
        return (
          <div key={name} class={cells ? 'choice-cells' : undefined}>
            <Choices
              legend={legends[name]}
              choices={choices.map((each) => ({
                ...each,
                description: cells ? undefined : each.description,
                badge: waiting && each.id === asked(name) ? t('Waiting') : undefined,
              }))}
              chosen={[chosen]}
              onPick={(picked) => choose(name, picked)}
            />
            {about && <p class="muted">{about}</p>}
          </div>
        )
      })}
      <McpServers conversation={conversation} />
    </Sheet>
  )
}
