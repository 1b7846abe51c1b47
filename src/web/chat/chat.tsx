import { useMemo, useState } from 'preact/hooks'
import { machineName } from '../sessions/session-list.tsx'
import { Ellipsis } from 'lucide-preact'
import { baseName } from '../../../lib/display/format.ts'
import { contextShare, cost, folderOf, titleOf } from '../../../lib/display/session.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { Conversation, Session } from '../../client/index.ts'
import { Composer } from '../composer/composer.tsx'
import { CommandNotices } from '../outbox/command-notices.tsx'
import { ChangesButton } from '../review/changes-button.tsx'
import { backToSearch, searchTargetIn } from '../search/search-target.ts'
import type { ScreenProps, Server } from '../server.ts'
import { useLoad } from '../ui/async.ts'
import { IconButton } from '../ui/buttons.tsx'
import { lazy } from '../ui/lazy.tsx'
import { Bar } from '../ui/screen.tsx'
import { viewOf } from '../ui/store.ts'
import type { TurnPoint } from './context.ts'
import { OutlineButton, Reader } from './reader.tsx'
import { useOnScreen } from './use-on-screen.ts'

const SessionMenu = lazy(() => import('../sessions/menu.tsx'))
const Gone = lazy(() => import('./gone.tsx'))
const TurnActions = lazy(() => import('./turn-actions.tsx'))
const ShipBar = lazy(() => import('../shipping/ship-bar.tsx'))
const SharedButton = lazy(() => import('../sharing/shared-button.tsx'))
const PreviewButton = lazy(() => import('../previews/button.tsx'))
const OpenInTerminal = lazy(() => import('../imports/open-in-terminal.tsx'))

function summary(server: Server, session: Session) {
  const { agent, archived, usage = {} } = session
  const context = contextShare(usage)
  const parts = [
    archived && t('Archived'),
    session.away ? t('{machine} is away', { machine: session.machine }) : machineName({ server, session }),
    baseName(folderOf(session)),
    context ? t('{share} context', { share: context }) : server.agentLabel(agent),
    cost(usage),
  ]
  return parts.filter(Boolean).join(' · ')
}

export default function Chat({ server, id, query, conversation }: ScreenProps & { conversation: Conversation }) {
  const view = viewOf(conversation)
  const [menuOpen, setMenuOpen] = useState(false)
  const [point, openActions] = useState<TurnPoint>()
  const session = view.session ?? server.session(id)
  const cwd = session?.cwd ?? ''
  const chat = useMemo(() => ({ server, conversation, cwd, openActions }), [cwd])
  useOnScreen(server, id, view)

  const wanted = useMemo(() => searchTargetIn(query), [String(query)])

  // An agent knows its models and commands only once it has started, and a turn can add to them.
  const asked = useLoad(
    () => (view.live ? server.client.controls(id) : undefined),
    [view.live, view.running, session?.status === 'starting'],
  )
  const controls = asked.value ?? (session && server.agent(session.agent)?.controls)

  if (view.connection === 'gone') return <Gone server={server} id={id} />
  const changedAt = view.events.findLast(({ type }) => type === 'turn_end' || type === 'rewound')?.pos
  const hasOutline = view.truncated || view.hasNewer || view.items.some(({ kind }) => kind === 'turn_end')
  return (
    <>
      <Bar
        title={session ? titleOf(session) : t('Session')}
        subtitle={session && summary(server, session)}
        back={wanted && server.link(backToSearch(id, query))}
      >
        {view.live && session && <SharedButton server={server} session={session} />}
        {view.live && <PreviewButton server={server} id={id} running={view.running} />}
        <ChangesButton server={server} id={id} live={view.live} changedAt={changedAt} />
        {hasOutline && <OutlineButton />}
        {session && <IconButton icon={Ellipsis} label={t('Session menu')} onClick={() => setMenuOpen(true)} />}
      </Bar>
      <Reader chat={chat} searchTarget={wanted} />
      {view.live && view.session && <ShipBar server={server} session={view.session} />}
      <CommandNotices server={server} view={view} controls={controls} />
      {session?.openInTerminal && !view.running ? (
        <OpenInTerminal server={server} session={session} />
      ) : (
        <Composer chat={chat} session={session} controls={controls} running={view.running} stopping={view.stopping} />
      )}
      {point && <TurnActions chat={chat} view={view} point={point} onClose={() => openActions(undefined)} />}
      {menuOpen && session && <SessionMenu server={server} session={session} onClose={() => setMenuOpen(false)} />}
    </>
  )
}
