import { FileDiff } from 'lucide-preact'
import type { Server } from '../server.ts'
import { changesLink } from './link.ts'

interface ChangesButtonProps {
  server: Server
  id: string
  /** The conversation has caught up. Counting waits for that, so that it never delays the transcript. */
  live: boolean
  /** The count is taken again whenever this changes: pass the position of the newest turn's end or rewind. */
  changedAt?: number
}

export function ChangesButton({ server, id }: ChangesButtonProps) {
  return (
    <a class="icon-button changes-button" aria-label="Changes" title="Changes" href={changesLink(server, id)}>
      <FileDiff />
    </a>
  )
}
