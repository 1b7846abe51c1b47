import { t } from '../../../lib/i18n/index.ts'
import { safeText } from '../../../lib/safe-text.ts'
import type { McpServer } from '../../../schemas/index.ts'
import type { Conversation } from '../../client/index.ts'
import { useAction } from '../ui/async.ts'
import { Failure } from '../ui/states.tsx'
import { viewOf } from '../ui/store.ts'

const statuses = (): Record<McpServer['status'], string> => ({
  connected: t('Connected'),
  connecting: t('Connecting…'),
  failed: t('Failed'),
  needs_login: t('Needs a login. Use /mcp in a terminal.'),
  disabled: t('Turned off'),
})

/** Only a running agent knows their state, so there is no list without one. */
export function McpServers({ conversation }: { conversation: Conversation }) {
  const { session, live } = viewOf(conversation)
  const { busy, error, run } = useAction()
  if (!live || session?.away || !session?.mcpServers?.length) return null
  return (
    <fieldset class="choices">
      <legend>{t('MCP servers')}</legend>
      <ul class="group plain-list">
        {session.mcpServers.map(({ name, status, error: cause }) => (
          <li key={name} class={`row mcp-server ${status}`}>
            <span class="row-text">
              <span class="clip">{safeText(name)}</span>
              <small>{[statuses()[status] ?? status, cause && safeText(cause)].filter(Boolean).join(' · ')}</small>
            </span>
            {status !== 'disabled' && (
              <button
                class="link"
                aria-label={t('Reconnect {name}', { name: safeText(name) })}
                disabled={busy || status === 'connecting'}
                onClick={() => run(() => conversation.reconnectMcp(name))}
              >
                {t('Reconnect')}
              </button>
            )}
          </li>
        ))}
      </ul>
      <Failure message={error} />
    </fieldset>
  )
}
