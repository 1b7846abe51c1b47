import { Folder, SquareTerminal } from 'lucide-preact'
import { useRef, useState } from 'preact/hooks'
import { ago } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { ImportList, OutsideSession } from '../../client/index.ts'
import { placeAt } from '../fleet/place.ts'
import { redirect } from '../location.ts'
import type { ScreenProps, Server } from '../server.ts'
import { nameOf } from '../servers.ts'
import { Machines } from '../settings/machines.tsx'
import { useAction, useAfter, useLoad, useNow } from '../ui/async.ts'
import { Choices } from '../ui/choices.tsx'
import { lazy } from '../ui/lazy.tsx'
import { Screen } from '../ui/screen.tsx'
import { Empty, Failure, Progress, Spinner } from '../ui/states.tsx'
import { viewOf } from '../ui/store.ts'

const Newest = lazy(() => import('./newest.tsx'))

const PAGE = 50
/** Most imports are over sooner. */
const LONG_IMPORT_MS = 250

interface ListProps {
  server: Server
  /** In a fleet, another member. */
  machine?: string
  agent: string
}

function Row({ server, machine, agent, found, now }: ListProps & { found: OutsideSession; now: number }) {
  const { agentSessionId, cwd, title, updatedAt, openInTerminal, sessionId } = found
  const { busy, error, run } = useAction()
  const { sessions } = viewOf(server.sessions)
  const percent = busy ? sessions.find((session) => session.agentSessionId === agentSessionId)?.importing : undefined
  const row = useRef<HTMLButtonElement>(null)
  const takesLong = useAfter(busy, LONG_IMPORT_MS)
  const request = { machine, agent, agentSessionId }

  async function open() {
    const { id } = await server.client.importSession(request)
    // The user may have gone elsewhere during a long import.
    if (row.current) redirect(server.link(`/s/${id}`))
  }
  return (
    <>
      <button ref={row} class="row outside" aria-busy={busy} onClick={() => run(open)}>
        <span class="session-line">
          <span class="session-title clip">{title || t('Untitled')}</span>
          {!!updatedAt && <time>{ago(updatedAt, now)}</time>}
        </span>
        <span class="session-line session-meta">
          <Folder />
          <span class="clip">{cwd}</span>
          {busy ? (
            <span class="status">
              <Spinner /> {percent === undefined ? t('Opening') : t('Importing {percent}%', { percent })}
            </span>
          ) : openInTerminal ? (
            <span class="badge attention">{t('In a terminal')}</span>
          ) : (
            sessionId && <span class="badge">{t('Imported')}</span>
          )}
        </span>
      </button>
      {takesLong && <Newest server={server} request={request} title={title || t('Untitled')} />}
      <Failure message={error} />
    </>
  )
}

function List({ server, machine, agent }: ListProps) {
  const [cursor, setCursor] = useState<string>()
  const [earlier, setEarlier] = useState<OutsideSession[]>([])
  const page = useLoad<ImportList>(async () => {
    const { imports, next } = await server.client.imports({ machine, agent, cursor, limit: PAGE })
    return { imports: [...earlier, ...imports], next }
  }, [cursor])
  const now = useNow(60_000)
  const { imports, next } = page.value ?? {}

  function more() {
    setEarlier(imports ?? [])
    setCursor(next)
  }
  return (
    <>
      {imports?.length === 0 && (
        <Empty icon={SquareTerminal} title={t('No sessions found')}>
          <p>
            {t('Sessions that you start in a terminal on {machine} show up here.', {
              machine: machine ?? nameOf(server),
            })}
          </p>
        </Empty>
      )}
      {!!imports?.length && (
        <div class="group">
          {imports.map((found) => (
            <Row key={found.agentSessionId} server={server} machine={machine} agent={agent} found={found} now={now} />
          ))}
        </div>
      )}
      <Progress of={page} />
      {next && !page.error && (
        <button class="button" disabled={page.loading} onClick={more}>
          {t('Show older sessions')}
        </button>
      )}
    </>
  )
}

export default function Imports({ server, query }: ScreenProps) {
  const place = placeAt(server, query.get('machine'))
  const { machine } = place
  const info = useLoad(() => place.refreshInfo(), [place])
  const agents = info.value?.agents.filter(({ imports }) => imports) ?? []
  const [agent = agents[0]?.name, setAgent] = useState<string>()
  return (
    <Screen
      title={t('Continue a session')}
      subtitle={t('Started in a terminal on {machine}', { machine: machine ?? nameOf(server) })}
      back={server.link('/new')}
    >
      {!machine && <Machines server={server} path="/imports" />}
      <Progress of={info} />
      {agents.length > 1 && (
        <Choices
          legend={t('Agent')}
          choices={agents.map(({ name, label }) => ({ id: name, label }))}
          chosen={[agent]}
          onPick={setAgent}
        />
      )}
      {agent && <List key={`${machine} ${agent}`} server={server} machine={machine} agent={agent} />}
    </Screen>
  )
}
