import { refusalOf, wordsOf } from '../../../lib/display/commands.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { Outgoing } from '../../client/index.ts'
import { UnsentFiles } from '../chat/attachments.tsx'
import type { Server } from '../server.ts'
import { CopyButton } from '../ui/buttons.tsx'
import { toastError } from '../ui/toasts.tsx'

interface RefusalProps {
  server: Server
  entry: Outgoing
  /** The session's message box is on screen, and can take the words. */
  editable?: boolean
}

/** What can be done with a command that the server refused. */
export function RefusalActions({ server, entry, editable }: RefusalProps) {
  const words = wordsOf(entry.command)
  const isMessage = entry.command.type === 'send'
  // The conversation has gone on for good, so the same rewind would be refused again.
  const mayRetry = isMessage && entry.problem?.code !== 'rewind_stale'
  return (
    <>
      {words && <CopyButton text={words} />}
      {editable && (
        <button class="link" onClick={() => void server.moveToDraft(entry).catch(toastError)}>
          {t('Edit')}
        </button>
      )}
      {mayRetry && (
        <button class="link" onClick={() => void server.client.retry(entry.id)}>
          {t('Retry')}
        </button>
      )}
      <button class="link" onClick={() => void server.client.discard(entry.id)}>
        {words || isMessage ? t('Discard') : t('Dismiss')}
      </button>
    </>
  )
}

/** A command that the server refused: why, what the user wrote in it, and what can be done. */
export function Refusal({ server, entry, editable }: RefusalProps) {
  const words = wordsOf(entry.command)
  return (
    <div class="refusal" role="alert">
      <p class="refusal-cause">{refusalOf(entry)}</p>
      <UnsentFiles entry={entry} />
      {words && (
        <p class="refusal-words" tabIndex={0}>
          {words}
        </p>
      )}
      <div class="refusal-actions">
        <RefusalActions server={server} entry={entry} editable={editable && !!words} />
      </div>
    </div>
  )
}
