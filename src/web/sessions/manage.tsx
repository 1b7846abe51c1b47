import { Archive, ArchiveRestore, Trash2 } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { baseName, dateWithYear, size } from '../../../lib/display/format.ts'
import { folderOf, titleOf } from '../../../lib/display/session.ts'
import { t } from '../../../lib/i18n/index.ts'
import { stateOf } from '../../../lib/session-state.ts'
import type { DiskUse } from '../../client/index.ts'
import { KeptWorktrees } from '../review/worktrees.tsx'
import type { Server } from '../server.ts'
import { nameIfSeveral, servers } from '../servers.ts'
import { useLoad } from '../ui/async.ts'
import { Fold } from '../ui/fold.tsx'
import { Screen } from '../ui/screen.tsx'
import { setArchived } from './archive.ts'
import { DeleteMany } from './delete-many.tsx'
import { Filters } from './filters.tsx'
import { listFilter } from './inbox.ts'
import { machineName, NoMatch, SessionList, useSessions, type Filter, type ListedSession } from './session-list.tsx'

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0)

/** Each server's bytes by session, and its other data. A server that does not answer holds up no other. */
function useDiskUse(all: Server[]) {
  const [disk, setDisk] = useState(new Map<Server, { sizes: Map<string, number>; other: DiskUse['other'] }>())
  async function measure(server: Server) {
    const { sessions, other } = await server.client.diskUse()
    const sizes = new Map(sessions.map(({ id, bytes }) => [id, bytes]))
    setDisk((known) => new Map(known).set(server, { sizes, other }))
  }
  const { reload } = useLoad(() => Promise.allSettled(all.map(measure)), [all])
  return { disk, reload }
}

/** What a data folder holds beside its sessions, such as worktrees and the copies that upgrades set aside. */
function OtherData({ server, other = [] }: { server: Server; other: DiskUse['other'] }) {
  if (other.length === 0) return null
  function amount(parts: typeof other) {
    const total = size(sum(parts.map(({ bytes }) => bytes)))
    return parts.some(({ partial }) => partial) ? t('over {size}', { size: total }) : total
  }
  const machine = nameIfSeveral(server)
  const title = machine ? t('Other data on {machine}', { machine }) : t('Other data')
  return (
    <Fold summary={<span class="clip">{`${title} · ${amount(other)}`}</span>}>
      <div class="group">
        {other.map((part) => (
          <div key={part.name} class="row">
            <span class="row-text">{part.name}</span>
            <small class="size">{amount([part])}</small>
          </div>
        ))}
      </div>
    </Fold>
  )
}

/** It starts as the list's own, and is then kept with this page of the browser's history, so that it survives a reload. */
function useFilter() {
  const [filter, setFilter] = useState<Filter>(history.state?.filter ?? listFilter.value)
  function change(next: Filter) {
    history.replaceState({ ...history.state, filter: next }, '')
    setFilter(next)
  }
  return [filter, change] as const
}

export default function Manage() {
  const [filter, setFilter] = useFilter()
  const sessions = useSessions(filter)
  const { disk, reload } = useDiskUse(servers.value)
  const [picked, setPicked] = useState(new Set<string>())
  const [deleting, setDeleting] = useState<ListedSession[]>()
  const [deletions, setDeletions] = useState(0)

  const { listed } = sessions
  const chosen = listed.filter(({ href }) => picked.has(href))
  const bytesOf = ({ server, session }: ListedSession) => disk.get(server)?.sizes.get(session.id)
  /** Nothing unless each of them has been measured. */
  const sizeOf = (some: ListedSession[]) =>
    some.every((each) => bytesOf(each) !== undefined) ? size(sum(some.map((each) => bytesOf(each)!))) : undefined
  const stored = sessions.servers.flatMap((server) => [...(disk.get(server)?.sizes.values() ?? [])])

  function toggle(href: string) {
    const next = new Set(picked)
    if (!next.delete(href)) next.add(href)
    setPicked(next)
  }
  function archive() {
    void setArchived(chosen, !filter.archived)
    setPicked(new Set())
  }

  function row(each: ListedSession) {
    const { session, href } = each
    const about = [baseName(folderOf(session)), machineName(each), dateWithYear(session.updatedAt)]
    const state = stateOf(session)
    return (
      <li key={href}>
        <label class="row">
          <input type="checkbox" checked={picked.has(href)} onChange={() => toggle(href)} />
          <span class="row-text">
            <span class="clip">{titleOf(session)}</span>
            <small class="clip">{about.filter(Boolean).join(' · ')}</small>
          </span>
          {state === 'waiting' && <span class="badge attention">{t('Needs you')}</span>}
          {state === 'working' && <span class="badge">{t('Working')}</span>}
          {state === 'away' && <span class="badge quiet">{t('Away')}</span>}
          {sizeOf([each]) && <small class="size">{sizeOf([each])}</small>}
        </label>
      </li>
    )
  }
  const everything = chosen.length === listed.length
  const footer = listed.length > 0 && (
    <>
      <p class="selection">
        <span role="status">
          {chosen.length
            ? [t('{count, number} selected', { count: chosen.length }), sizeOf(chosen)].filter(Boolean).join(' · ')
            : t('None selected')}
        </span>
        <button class="link" onClick={() => setPicked(new Set(everything ? [] : listed.map(({ href }) => href)))}>
          {everything
            ? t('Select none')
            : sessions.more
              ? t('Select these {count, number}', { count: listed.length })
              : t('Select all')}
        </button>
      </p>
      <div class="actions">
        <button class="button" disabled={!chosen.length} onClick={archive}>
          {filter.archived ? <ArchiveRestore /> : <Archive />} {filter.archived ? t('Unarchive') : t('Archive')}
        </button>
        <button class="button danger" disabled={!chosen.length} onClick={() => setDeleting(chosen)}>
          <Trash2 /> {t('Delete')}
        </button>
      </div>
    </>
  )
  return (
    <Screen
      title={t('Manage sessions')}
      subtitle={
        disk.size > 0 &&
        t('{count, plural, one {# session} other {# sessions}} · {size} on disk', {
          count: stored.length,
          size: size(sum(stored)),
        })
      }
      footer={footer}
    >
      <div class="stack">
        {servers.value.map((server) => (
          <KeptWorktrees key={server.link('/')} server={server} version={deletions} />
        ))}
        {sessions.servers.map((server) => (
          <OtherData key={server.link('/')} server={server} other={disk.get(server)?.other} />
        ))}
        <Filters filter={filter} onChange={setFilter} listed={listed} />
        <SessionList of={sessions} empty={<NoMatch onClear={() => setFilter({})} />}>
          <ul class="plain-list group long">{listed.map(row)}</ul>
        </SessionList>
      </div>
      {deleting && (
        <DeleteMany
          sessions={deleting}
          size={sizeOf(deleting)}
          onDeleted={() => {
            reload()
            setDeletions((count) => count + 1)
          }}
          onClose={() => setDeleting(undefined)}
        />
      )}
    </Screen>
  )
}
