import { nameIfSeveral, onMachine, servers } from '../servers.ts'
import { Archive, ArchiveRestore, Trash2 } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { baseName, count, date, size } from '../../../lib/display/format.ts'
import { folderOf, titleOf } from '../../../lib/display/session.ts'
import { messageOf } from '../../../lib/text.ts'
import type { DiskUse } from '../../client/index.ts'
import { KeptWorktrees, WorktreeFates } from '../review/worktrees.tsx'
import type { Server } from '../server.ts'
import { useLoad } from '../ui/async.ts'
import { Fold } from '../ui/fold.tsx'
import { Screen } from '../ui/screen.tsx'
import { Confirm } from '../ui/sheet.tsx'
import { setArchived } from './archive.ts'
import { deleteSessions } from './delete.tsx'
import { Filters, listFilter } from './filters.tsx'
import { NoMatch, SessionList, useSessions, type ListedSession } from './session-list.tsx'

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
  const amount = (parts: typeof other) =>
    `${parts.some(({ partial }) => partial) ? 'over ' : ''}${size(sum(parts.map(({ bytes }) => bytes)))}`
  return (
    <Fold summary={<span class="clip">{`Other data${onMachine(server)} · ${amount(other)}`}</span>}>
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

const sessionsOn = (server: Server, all: ListedSession[]) =>
  all.flatMap((each) => (each.server === server ? each.session : []))

/** A failure on one server holds up no other. */
async function deleteAll(chosen: ListedSession[]) {
  const results = await Promise.allSettled(
    servers.value.map((server) => deleteSessions(server, sessionsOn(server, chosen))),
  )
  const failure = results.find((result) => result.status === 'rejected')
  if (failure) throw new Error(`Some are not deleted. ${messageOf(failure.reason)}`)
}

export default function Manage() {
  const [filter, setFilter] = useState(listFilter.value)
  const sessions = useSessions(filter)
  const { disk, reload } = useDiskUse(servers.value)
  const [picked, setPicked] = useState(new Set<string>())
  const [deleting, setDeleting] = useState<ListedSession[]>()
  const [deletions, setDeletions] = useState(0)

  const { listed } = sessions
  const chosen = listed.filter(({ href }) => picked.has(href))
  const bytesOf = ({ server, session }: ListedSession) => disk.get(server)?.sizes.get(session.id)
  const sizeOf = (some: ListedSession[]) => size(sum(some.map((each) => bytesOf(each) ?? 0)))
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
    const { server, session, href } = each
    const about = [baseName(folderOf(session)), nameIfSeveral(server), date(session.updatedAt)]
    return (
      <li key={href}>
        <label class="row">
          <input type="checkbox" checked={picked.has(href)} onChange={() => toggle(href)} />
          <span class="row-text">
            <span class="clip">{titleOf(session)}</span>
            <small class="clip">{about.filter(Boolean).join(' · ')}</small>
          </span>
          {session.running && <span class="badge">Running</span>}
          {bytesOf(each) !== undefined && <small class="size">{sizeOf([each])}</small>}
        </label>
      </li>
    )
  }
  const everything = chosen.length === listed.length
  const footer = listed.length > 0 && (
    <>
      <p class="selection">
        <span role="status">{chosen.length ? `${chosen.length} selected · ${sizeOf(chosen)}` : 'None selected'}</span>
        <button class="link" onClick={() => setPicked(new Set(everything ? [] : listed.map(({ href }) => href)))}>
          {everything ? 'Select none' : sessions.more ? `Select these ${listed.length}` : 'Select all'}
        </button>
      </p>
      <div class="actions">
        <button class="button" disabled={!chosen.length} onClick={archive}>
          {filter.archived ? <ArchiveRestore /> : <Archive />} {filter.archived ? 'Unarchive' : 'Archive'}
        </button>
        <button class="button danger" disabled={!chosen.length} onClick={() => setDeleting(chosen)}>
          <Trash2 /> Delete
        </button>
      </div>
    </>
  )
  const running = deleting?.filter(({ session }) => session.running && !session.openInTerminal).length
  const inTerminal = deleting?.filter(({ session }) => session.openInTerminal).length
  return (
    <Screen
      title="Manage sessions"
      subtitle={disk.size > 0 && `${count(stored.length, 'session')} · ${size(sum(stored))} on disk`}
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
        <SessionList of={sessions} class="group long" row={row}>
          <NoMatch onClear={() => setFilter({})} />
        </SessionList>
      </div>
      {deleting && (
        <Confirm
          title={`Delete ${count(deleting.length, 'session')}?`}
          verb="Delete"
          action={() =>
            deleteAll(chosen.filter(({ href }) => deleting.some((each) => each.href === href))).finally(() => {
              reload()
              setDeletions(deletions + 1)
            })
          }
          onClose={() => setDeleting(undefined)}
        >
          Their history goes from every device, which frees {sizeOf(deleting)}.
          {!!running && ` This stops ${count(running, 'running agent')}.`}
          {!!inTerminal && ` ${count(inTerminal, 'session')} open in a terminal will go on there.`} Your own folders
          stay as they are.
          {servers.value.map((server) => (
            <WorktreeFates named server={server} sessions={sessionsOn(server, deleting)} />
          ))}
        </Confirm>
      )}
    </Screen>
  )
}
