import { ChevronDown, TriangleAlert } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { effortsFor } from '../../../lib/display/efforts.ts'
import { t } from '../../../lib/i18n/index.ts'
import { translateChoice } from '../../../lib/i18n/server-words.ts'
import type { Controls, Conversation, Session } from '../../client/index.ts'
import { lazy } from '../ui/lazy.tsx'
import { viewOf } from '../ui/store.ts'

const AgentSettingsSheet = lazy(() => import('./agent-settings-sheet.tsx'))

/** The mode, model and effort, as far as the agent offers a choice, and its MCP servers. */
export function AgentSettings({
  conversation,
  session: given,
  controls,
}: {
  conversation: Conversation
  session: Session
  controls: Controls
}) {
  const [open, setOpen] = useState(false)
  // An ack comes after the state that it confirms, but the props follow only with the next frame.
  const session = viewOf(conversation).session ?? given
  const settings = [
    { name: 'mode' as const, choices: controls.modes.map(translateChoice) },
    { name: 'model' as const, choices: controls.models.map(translateChoice) },
    { name: 'effort' as const, choices: effortsFor(controls, session.model).map(translateChoice) },
  ]
    .filter(({ choices }) => choices.length > 1)
    .map((setting) => ({ ...setting, id: session[setting.name] ?? setting.choices[0]!.id }))
  if (!settings.length) return null

  // The chip shows only what the server has confirmed. The default model and effort go without saying.
  const summary = settings
    .filter(({ id, choices }, index) => index === 0 || id !== choices[0]?.id)
    .map(({ id, choices }) => choices.find((choice) => choice.id === id)?.label ?? id)
    .join(' · ')
  return (
    <>
      <button class="chip" aria-label={t('Agent settings: {summary}', { summary })} onClick={() => setOpen(true)}>
        {session.mcpServers?.some(({ status }) => status === 'failed') && <TriangleAlert class="mcp-failed" />}
        <span class="clip">{summary}</span>
        <ChevronDown />
      </button>
      {open && <AgentSettingsSheet conversation={conversation} settings={settings} onClose={() => setOpen(false)} />}
    </>
  )
}
