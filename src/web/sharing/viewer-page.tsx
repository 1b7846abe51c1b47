// What a shared link opens. Its client has only memory for a store, so nothing of the conversation stays on the device.
import { Eye, Link2Off, Users } from 'lucide-preact'
import { useEffect, useMemo, useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import { Client, hasEnded, sharedSessionId, type Conversation, type ConversationView } from '../../client/index.ts'
import { OutlineButton, Reader } from '../chat/reader.tsx'
import { HOME } from '../location.ts'
import type { Server } from '../server.ts'
import { Empty } from '../ui/states.tsx'
import { viewOf } from '../ui/store.ts'
import './sharing.css'

const Ended = () => (
  <Empty icon={Link2Off} title={t('This link does not work any more')}>
    <p>{t('It has expired, was ended, or was not copied whole. Ask for a new one.')}</p>
  </Empty>
)

const Full = () => (
  <Empty icon={Users} title={t('Too many people are watching')}>
    <button class="button" onClick={() => location.reload()}>
      {t('Try again')}
    </button>
  </Empty>
)

function statusOf({ live, connection, session }: ConversationView) {
  if (connection === 'offline') return t('Offline. It goes on when the server is back.')
  if (!live) return t('Connecting…')
  if (session?.away) return t('Its computer is out of reach')
  if (session?.status === 'waiting') return t('Live: waiting for the owner’s answer')
  return session?.running ? t('Live: the agent is working') : t('Live: the agent is idle')
}

function Watch({ client, conversation }: { client: Client; conversation: Conversation }) {
  const view = viewOf(conversation)
  const ended = hasEnded(view.connection)
  const title = (!ended && view.session?.title) || t('Shared session')
  const cwd = view.session?.cwd ?? ''
  // A read-only conversation asks its server only for blobs. A whole `Server` would store things and watch the list.
  const chat = useMemo(() => ({ server: { url: HOME, client } as Server, conversation, cwd, readOnly: true }), [cwd])

  useEffect(() => {
    const wake = () => document.hidden || client.wake()
    for (const name of ['visibilitychange', 'online']) addEventListener(name, wake)
  }, [])

  if (ended) return view.connection === 'closed' ? <Full /> : <Ended />
  return (
    <>
      <header class="bar viewer-bar">
        <div class="bar-text">
          <h1 dir="auto">{title}</h1>
          <p>{statusOf(view)}</p>
        </div>
        <span class="badge">
          <Eye /> {t('Read-only')}
        </span>
        <OutlineButton />
      </header>
      <Reader chat={chat} />
    </>
  )
}

function open(token: string) {
  const id = sharedSessionId(token)
  if (!id) return undefined
  const client = new Client({ url: HOME, token, schedule: (run) => setTimeout(run, 16) })
  return { client, conversation: client.open(id) }
}

export default function ViewerPage({ token }: { token: string }) {
  const [opened] = useState(() => open(token))
  // The browser's history keeps a page's title, so that is not the session's.
  useEffect(() => void (document.title = t('Shared session')), [])
  return (
    <div class="panes">
      <main class="pane">{opened ? <Watch {...opened} /> : <Ended />}</main>
    </div>
  )
}
