import {
  Archive,
  ArchiveRestore,
  Download,
  FolderOpen,
  Pencil,
  Pin,
  PinOff,
  Search,
  Share2,
  SquareTerminal,
  Terminal,
  Trash2,
  type LucideIcon,
} from 'lucide-preact'
import type { ComponentType } from 'preact'
import { useState } from 'preact/hooks'
import { sentences } from '../../../lib/display/format.ts'
import { contextShare, cost, titleOf } from '../../../lib/display/session.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { Session } from '../../client/index.ts'
import { redirect } from '../location.ts'
import type { Server } from '../server.ts'
import { lazy } from '../ui/lazy.tsx'
import { RenameSheet } from '../ui/rename-sheet.tsx'
import { Sheet } from '../ui/sheet.tsx'
import { setArchived } from './archive.ts'
import { machineName } from './session-list.tsx'
import { Fields } from '../cards/fields.tsx'
import { folderLink } from '../review/link.ts'
import { nameOf } from '../servers.ts'
import { Code } from '../text/code.tsx'
import { useLoad } from '../ui/async.ts'
import { Progress } from '../ui/states.tsx'

export interface SessionProps {
  server: Server
  session: Session
  onClose: () => void
}

export interface MenuEntry {
  label: string
  icon: LucideIcon
  danger?: boolean
  when?: (session: Session, server: Server) => boolean
  /** An entry opens a sheet, or does something at once, such as going to a route. */
  sheet?: ComponentType<SessionProps>
  run?: (server: Server, session: Session) => void
}

const machineOf = (server: Server, session: Session) => machineName({ server, session }) ?? nameOf(server)

function Details({ server, session }: { server: Server; session: Session }) {
  const { usage = {} } = session
  const count = usage.contextTokens
  const tokens = count !== undefined && t('{count, plural, one {# token} other {# tokens}}', { count })
  const facts = {
    [t('Folder')]: session.cwd,
    [t('noun::Branch')]: session.branch,
    [t('Agent')]: t('{agent} on {machine}', {
      agent: server.agentLabel(session.agent),
      machine: machineOf(server, session),
    }),
    [t('Context')]: [contextShare(usage), tokens].filter(Boolean).join(' · '),
    [t('Estimated cost')]: cost(usage),
  }
  return <Fields input={Object.fromEntries(Object.entries(facts).filter(([, value]) => value))} />
}

const Rename = ({ server, session, onClose }: SessionProps) => (
  <RenameSheet
    title={t('Rename session')}
    label={t('Title')}
    current={session.title}
    maxLength={200}
    // It waits in the outbox, so the sheet need not.
    save={async (title) => void server.client.command(session.id, { type: 'configure', title })}
    onClose={onClose}
  />
)

function HandBack({ server, session, onClose }: SessionProps) {
  const asked = useLoad(() => server.client.handBack(session.id), [])
  return (
    <Sheet title={t('Continue in a terminal')} onClose={onClose}>
      <Progress of={asked} />
      {asked.value && (
        <>
          <Code code={asked.value.command} title={t('On {machine}', { machine: machineOf(server, session) })} wrap />
          <p class="muted">
            {sentences(
              t('To come back, quit it in the terminal and send a message here.'),
              !server.agent(session.agent)?.catchesUp && t('Turns that you make there will not show here.'),
            )}
          </p>
        </>
      )}
    </Sheet>
  )
}

function archive(server: Server, session: Session) {
  void setArchived([{ server, session }], true)
  redirect(server.link('/'))
}

const setPinned =
  (pinned: boolean) =>
  (server: Server, { id }: Session) =>
    void server.client.command(id, { type: 'configure', pinned })

const Export = lazy(() => import('../search/export.tsx'))
const ShareSheet = lazy(() => import('../sharing/share-sheet.tsx'))
const Delete = lazy(() => import('./delete.tsx'))

const entries = (): MenuEntry[] => [
  { label: t('Files'), icon: FolderOpen, run: (server, { id }) => location.assign(folderLink(server, id)) },
  { label: t('Terminal'), icon: Terminal, run: (server, { id }) => location.assign(server.link(`/s/${id}/terminal`)) },
  { label: t('Pin'), icon: Pin, when: ({ pinned }) => !pinned, run: setPinned(true) },
  { label: t('Unpin'), icon: PinOff, when: ({ pinned }) => !!pinned, run: setPinned(false) },
  { label: t('Rename'), icon: Pencil, sheet: Rename },
  {
    label: t('Continue in a terminal'),
    icon: SquareTerminal,
    when: ({ agent, agentSessionId, openInTerminal }, server) =>
      !!server.agent(agent)?.handBack && !!agentSessionId && !openInTerminal,
    sheet: HandBack,
  },
  {
    label: t('Search this session'),
    icon: Search,
    run: (server, { id }) => location.assign(server.link(`/s/${id}/search?q=`)),
  },
  { label: t('Share'), icon: Share2, sheet: ShareSheet },
  { label: t('Export'), icon: Download, sheet: Export },
  { label: t('Archive'), icon: Archive, when: ({ archived }) => !archived, run: archive },
  {
    label: t('Unarchive'),
    icon: ArchiveRestore,
    when: ({ archived }) => archived,
    run: (server, session) => void setArchived([{ server, session }], false),
  },
  { label: t('Delete'), icon: Trash2, danger: true, sheet: Delete },
]

/** What can be done with this session. */
export const menuFor = (server: Server, session: Session) =>
  entries().filter(({ when }) => when?.(session, server) ?? true)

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
        {menuFor(server, session).map((entry) => (
          <button key={entry.label} class={entry.danger ? 'row danger' : 'row'} onClick={() => choose(entry)}>
            <entry.icon /> {entry.label}
          </button>
        ))}
      </div>
    </Sheet>
  )
}
