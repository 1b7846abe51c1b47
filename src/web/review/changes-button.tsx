import { FileDiff } from 'lucide-preact'
import { t } from '../../../lib/i18n/index.ts'
import type { Server } from '../server.ts'
import { useLoad } from '../ui/async.ts'
import { changesLink } from './link.ts'

interface ChangesButtonProps {
  server: Server
  id: string
  /** The conversation has caught up. Counting waits for that, so that it never delays the transcript. */
  live: boolean
  /** The count is taken again whenever this changes: pass the position of the newest turn's end or rewind. */
  changedAt?: number
}

export function ChangesButton({ server, id, live, changedAt }: ChangesButtonProps) {
  const { value, error } = useLoad(() => (live ? server.client.changes(id) : undefined), [live, changedAt])
  const files = value && !error ? value.files.length + value.more : 0
  return (
    <a
      class="icon-button changes-button"
      aria-label={t('Changes')}
      title={files ? t('{count, plural, one {# file} other {# files}} changed', { count: files }) : t('Changes')}
      data-count={files > 99 ? '99+' : files || undefined}
      href={changesLink(server, id)}
    >
      <FileDiff />
    </a>
  )
}
