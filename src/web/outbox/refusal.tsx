import { refusalOf, wordsOf } from '../../../lib/display/commands.ts'
import type { Outgoing } from '../../client/index.ts'
import { UnsentFiles } from '../chat/attachments.tsx'
import type { Server } from '../server.ts'
import { CopyButton } from '../ui/buttons.tsx'

interface RefusalProps {
  server: Server
  entry: Outgoing
  /** The session's message box is on screen, and can take the words. */
  editable?: boolean
}

/** A command that the server refused: why, what the user wrote in it, and what can be done. */
export function Refusal({ server, entry, editable }: RefusalProps) {
  const { id, command, files } = entry
  const words = wordsOf(command)
  const isMessage = command.type === 'send'
  return (
    <div class="refusal" role="alert">
      <p class="refusal-cause">{refusalOf(entry)}</p>
      <UnsentFiles files={files} />
      {words && (
        <p class="refusal-words" tabIndex={0}>
          {words}
        </p>
      )}
      <div class="refusal-actions">
        {words && <CopyButton text={words} />}
        {words && editable && (
          <button class="link" onClick={() => server.moveToDraft(entry)}>
            Edit
          </button>
        )}
        {isMessage && (
          <button class="link" onClick={() => void server.client.retry(id)}>
            Retry
          </button>
        )}
        <button class="link" onClick={() => void server.client.discard(id)}>
          {words || isMessage ? 'Discard' : 'Dismiss'}
        </button>
      </div>
    </div>
  )
}
