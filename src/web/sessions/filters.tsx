import { groupBy } from '../group-by.ts'
import { signal } from '@preact/signals'
import type { ComponentChildren } from 'preact'
import { baseName } from '../../../lib/display/format.ts'
import { folderOf } from '../../../lib/display/session.ts'
import type { Session } from '../../client/index.ts'
import { nameOf, servers } from '../servers.ts'
import { Picker } from '../ui/picker.tsx'
import { viewOf } from '../ui/store.ts'
import type { Filter, ListedSession } from './session-list.tsx'

export const listFilter = signal<Filter>({})

const STATUSES = { waiting: 'Needs you', working: 'Working', idle: 'Idle', archived: 'Archived' }

/** Labels by path: the last name of each, or the whole path where two end alike. */
function folderLabels(paths: string[]) {
  const groups = groupBy(new Set(paths), baseName)
  const sorted = [...groups].sort(([a], [b]) => (a.toLowerCase() < b.toLowerCase() ? -1 : 1))
  return Object.fromEntries(sorted.flatMap(([name, same]) => same.map((path) => [path, same[1] ? path : name])))
}

interface FiltersProps {
  filter: Filter
  onChange: (filter: Filter) => void
  listed: ListedSession[]
  children?: ComponentChildren
}

export function Filters({ filter, onChange, listed, children }: FiltersProps) {
  const all = servers.value
  const folders = all
    .filter(({ url }) => url === (filter.machine ?? url))
    .flatMap(({ sessions, recentFolders }) => [
      ...viewOf(sessions).sessions.map(folderOf),
      ...recentFolders.value.map(({ path }) => path),
    ])
  const pickStatus = (status?: string) =>
    onChange({
      ...filter,
      archived: status === 'archived',
      status: status === 'archived' ? undefined : (status as Session['status']),
    })
  return (
    <div class="filters" role="group" aria-label="Filters">
      <Picker
        label="Status"
        any="Any status"
        options={STATUSES}
        value={filter.archived ? 'archived' : filter.status}
        onPick={pickStatus}
      />
      <Picker
        label="Folder"
        any="All folders"
        options={folderLabels(
          [...folders, ...listed.map(({ session }) => folderOf(session))].concat(filter.folder ?? []),
        )}
        value={filter.folder}
        onPick={(folder) => onChange({ ...filter, folder })}
      />
      {all.length > 1 && (
        <Picker
          label="Machine"
          any="All machines"
          options={Object.fromEntries(all.map((server) => [server.url, nameOf(server)]))}
          value={filter.machine}
          onPick={(machine) => onChange({ ...filter, machine })}
        />
      )}
      {children}
    </div>
  )
}
