import { sentences } from '../../../lib/display/format.ts'
import { titleOf, wipeWarning } from '../../../lib/display/session.ts'
import { ownsWorktree } from '../../../lib/display/worktrees.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { Session } from '../../client/index.ts'
import { redirect } from '../location.ts'
import { WorktreeFates } from '../review/worktrees.tsx'
import type { Server } from '../server.ts'
import { Confirm } from '../ui/sheet.tsx'
import { toast } from '../ui/toasts.tsx'
import type { SessionProps } from './menu.tsx'

interface Progress {
  /** Stops before the next session. */
  signal?: AbortSignal
  onDeleted?: (id: string) => void
}

/** One by one, up to the first failure. Only the last waits for the wipe, which covers them all. */
export async function deleteSessions(server: Server, sessions: Session[], { signal, onDeleted }: Progress = {}) {
  const ids = sessions.toSorted((a, b) => +ownsWorktree(a) - +ownsWorktree(b)).map(({ id }) => id)
  for (const id of ids) {
    if (signal?.aborted) return
    const text = wipeWarning(await server.deleteSession(id, id === ids.at(-1)))
    onDeleted?.(id)
    if (text) toast({ text, sticky: true })
  }
}

export default function Delete({ server, session, onClose }: SessionProps) {
  const remove = () => deleteSessions(server, [session]).then(() => redirect(server.link('/')))
  const title = titleOf(session)
  return (
    <Confirm title={t('Delete this session?')} verb={t('Delete')} action={remove} onClose={onClose}>
      {sentences(
        session.openInTerminal
          ? t(
              '“{title}” goes from Holdfast on every device. It is open in a terminal, where it goes on and keeps its history.',
              { title },
            )
          : t('“{title}” stops, and its history goes from every device.', { title }),
        !session.branch && t('The files in its folder stay as they are.'),
      )}
      <WorktreeFates server={server} sessions={[session]} />
    </Confirm>
  )
}
