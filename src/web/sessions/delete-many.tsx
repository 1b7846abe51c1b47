import { useEffect, useState } from 'preact/hooks'
import { sentences } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import { stateOf } from '../../../lib/session-state.ts'
import { errorText } from '../language/errors.ts'
import { WorktreeFates } from '../review/worktrees.tsx'
import type { Server } from '../server.ts'
import { servers } from '../servers.ts'
import { Confirm } from '../ui/sheet.tsx'
import { toast } from '../ui/toasts.tsx'
import { deleteSessions } from './delete.tsx'
import type { ListedSession } from './session-list.tsx'

interface DeleteManyProps {
  sessions: ListedSession[]
  /** What they take on disk, if that is known. */
  size?: string
  /** Called when an attempt is over, however far it got. */
  onDeleted: () => void
  onClose: () => void
}

/** Closing the sheet stops the deletion after the session in hand. */
export function DeleteMany({ sessions, size, onDeleted, onClose }: DeleteManyProps) {
  const [closing] = useState(() => new AbortController())
  useEffect(() => () => closing.abort(), [])
  const [deleted] = useState(() => new Set<string>())
  const [done, setDone] = useState<number>()
  const total = sessions.length
  const on = (server: Server) => sessions.flatMap((each) => (each.server === server ? each.session : []))

  /** A failure on one server holds up no other. */
  async function deleteAll() {
    setDone(deleted.size)
    const results = await Promise.allSettled(
      servers.value.map((server) => {
        const link = (id: string) => server.link(`/s/${id}`)
        const left = on(server).filter(({ id }) => !deleted.has(link(id)))
        return deleteSessions(server, left, {
          signal: closing.signal,
          onDeleted: (id) => setDone(deleted.add(link(id)).size),
        })
      }),
    )
    onDeleted()
    if (closing.signal.aborted && deleted.size < total)
      return toast({ text: t('Stopped. {done, number} of {total, number} deleted.', { done: deleted.size, total }) })
    const failure = results.find((result) => result.status === 'rejected')
    if (failure) throw new Error(sentences(t('Some are not deleted.'), errorText(failure.reason)))
  }

  const here = sessions.filter(({ session }) => !session.openInTerminal).map(({ session }) => stateOf(session))
  const running = here.filter((state) => state === 'working').length
  const waiting = here.filter((state) => state === 'waiting').length
  const inTerminal = total - here.length
  return (
    <Confirm
      title={t('Delete {count, plural, one {# session} other {# sessions}}?', { count: total })}
      verb={t('Delete')}
      action={deleteAll}
      onClose={onClose}
    >
      {sentences(
        size
          ? t('Their history goes from every device, which frees {size}.', { size })
          : t('Their history goes from every device.'),
        running && t('This stops {count, plural, one {# running agent} other {# running agents}}.', { count: running }),
        waiting &&
          t('{count, plural, one {# agent still waits} other {# agents still wait}} for your answer.', {
            count: waiting,
          }),
        inTerminal &&
          t('{count, plural, one {# session} other {# sessions}} open in a terminal will go on there.', {
            count: inTerminal,
          }),
        t('Your own folders stay as they are.'),
      )}
      {done === undefined ? (
        servers.value.map((server) => <WorktreeFates named server={server} sessions={on(server)} />)
      ) : (
        <label class="deleting">
          <progress value={done} max={total} />
          {t('{done, number} of {total, number} deleted', { done, total })}
        </label>
      )}
    </Confirm>
  )
}
