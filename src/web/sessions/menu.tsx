import {
  Archive,
  ArchiveRestore,
  Download,
  Pencil,
  Search,
  SquareTerminal,
  Terminal,
  Trash2,
  type LucideIcon,
} from 'lucide-preact'
import type { ComponentType } from 'preact'
import { useState } from 'preact/hooks'
import { titleOf } from '../../../lib/display/session.ts'
import type { Session } from '../../client/index.ts'
import { redirect } from '../location.ts'
import type { Server } from '../server.ts'
import { lazy } from '../ui/lazy.tsx'
import { Sheet } from '../ui/sheet.tsx'
import { setArchived } from './archive.ts'
import { Details } from './details.tsx'

export interface SessionProps {
  server: Server
  session: Session
  onClose: () => void
}

interface MenuEntry {
  label: string
  icon: LucideIcon
  danger?: boolean
  when?: (session: Session, server: Server) => boolean
  /** An entry opens a sheet, or does something at once, such as going to a route. */
  sheet?: ComponentType<SessionProps>
  run?: (server: Server, session: Session) => void
}

function archive(server: Server, session: Session) {
  void setArchived([{ server, session }], true)
  redirect(server.link('/'))
}

const MENU: MenuEntry[] = [
  { label: 'Terminal', icon: Terminal, run: (server, { id }) => location.assign(server.link(`/s/${id}/terminal`)) },
  { label: 'Rename', icon: Pencil, sheet: lazy(() => import('./rename.tsx')) },
  {
    label: 'Continue in a terminal',
    icon: SquareTerminal,
    when: ({ agent, agentSessionId, openInTerminal }, server) =>
      !!server.agent(agent)?.handBack && !!agentSessionId && !openInTerminal,
    sheet: lazy(() => import('../imports/hand-back.tsx')),
  },
  {
    label: 'Search this session',
    icon: Search,
    run: (server, { id }) => location.assign(server.link(`/s/${id}/search?q=`)),
  },
  { label: 'Export', icon: Download, sheet: lazy(() => import('../search/export.tsx')) },
  { label: 'Archive', icon: Archive, when: ({ archived }) => !archived, run: archive },
  {
    label: 'Unarchive',
    icon: ArchiveRestore,
    when: ({ archived }) => archived,
    run: (server, session) => void setArchived([{ server, session }], false),
  },
  { label: 'Delete', icon: Trash2, danger: true, sheet: lazy(() => import('./delete.tsx')) },
]

export default function SessionMenu(props: SessionProps) {
  const { server, session, onClose } = props
  const [opened, setOpened] = useState<MenuEntry>()
  if (opened?.sheet) return <opened.sheet {...props} />

  function choose(entry: MenuEntry) {
    if (entry.sheet) return setOpened(entry)
    onClose()
    entry.run?.(server, session)
  }
  return (
    <Sheet title={titleOf(session)} onClose={onClose}>
      <Details server={server} session={session} />
      <div class="group">
        {MENU.filter(({ when }) => when?.(session, server) ?? true).map((entry) => (
          <button key={entry.label} class={entry.danger ? 'row danger' : 'row'} onClick={() => choose(entry)}>
            <entry.icon /> {entry.label}
          </button>
        ))}
      </div>
    </Sheet>
  )
}
