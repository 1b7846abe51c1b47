import {
  Archive,
  ArchiveRestore,
  Download,
  FolderOpen,
  Pencil,
  Search,
  SquareTerminal,
  Terminal,
  Trash2,
  type LucideIcon,
} from 'lucide-preact'
import type { ComponentType } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { contextShare, cost, titleOf } from '../../../lib/display/session.ts'
import type { Session } from '../../client/index.ts'
import { redirect } from '../location.ts'
import type { Server } from '../server.ts'
import { lazy } from '../ui/lazy.tsx'
import { Sheet } from '../ui/sheet.tsx'
import { setArchived } from './archive.ts'
import { Fields } from '../cards/fields.tsx'
import { count } from '../../../lib/display/format.ts'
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

interface MenuEntry {
  label: string
  icon: LucideIcon
  danger?: boolean
  when?: (session: Session, server: Server) => boolean
  /** An entry opens a sheet, or does something at once, such as going to a route. */
  sheet?: ComponentType<SessionProps>
  run?: (server: Server, session: Session) => void
}

function Details({ server, session }: { server: Server; session: Session }) {
  const { usage = {} } = session
  const tokens = usage.contextTokens === undefined ? undefined : count(usage.contextTokens, 'token')
  const facts = {
    Folder: session.cwd,
    Branch: session.branch,
    Agent: `${server.agentLabel(session.agent)} on ${nameOf(server)}`,
    Context: [contextShare(usage), tokens].filter(Boolean).join(' · '),
    'Estimated cost': cost(usage),
  }
  return <Fields input={Object.fromEntries(Object.entries(facts).filter(([, value]) => value))} />
}

function Rename({ server, session, onClose }: SessionProps) {
  const [title, setTitle] = useState(session.title)
  const field = useRef<HTMLInputElement>(null)
  useLayoutEffect(() => {
    field.current?.focus()
    field.current?.select()
  }, [])
  function save(event: Event) {
    event.preventDefault()
    void server.client.command(session.id, { type: 'configure', title: title.trim() })
    onClose()
  }
  return (
    <Sheet title="Rename session" onClose={onClose}>
      <form class="stack" onSubmit={save}>
        <input
          ref={field}
          class="input"
          aria-label="Title"
          maxLength={200}
          value={title}
          onInput={({ currentTarget }) => setTitle(currentTarget.value)}
        />
        <button class="button primary" disabled={!title.trim()}>
          Save
        </button>
      </form>
    </Sheet>
  )
}

function HandBack({ server, session, onClose }: SessionProps) {
  const asked = useLoad(() => server.client.handBack(session.id), [])
  return (
    <Sheet title="Continue in a terminal" onClose={onClose}>
      <Progress of={asked} />
      {asked.value && (
        <>
          <Code code={asked.value.command} title={`On ${nameOf(server)}`} wrap />
          <p class="muted">
            To come back, quit it in the terminal and send a message here.
            {!server.agent(session.agent)?.catchesUp && ' Turns that you make there will not show here.'}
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

const MENU: MenuEntry[] = [
  { label: 'Files', icon: FolderOpen, run: (server, { id }) => location.assign(folderLink(server, id)) },
  { label: 'Terminal', icon: Terminal, run: (server, { id }) => location.assign(server.link(`/s/${id}/terminal`)) },
  { label: 'Rename', icon: Pencil, sheet: Rename },
  {
    label: 'Continue in a terminal',
    icon: SquareTerminal,
    when: ({ agent, agentSessionId, openInTerminal }, server) =>
      !!server.agent(agent)?.handBack && !!agentSessionId && !openInTerminal,
    sheet: HandBack,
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
