import { folderOf } from '../../../lib/display/session.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { SessionState } from '../../../lib/session-state.ts'
import { servers } from '../servers.ts'
import { Picker } from '../ui/picker.tsx'
import { viewOf } from '../ui/store.ts'
import { folderLabels, sectionLabels } from './inbox.ts'
import { machinesOf, type Filter, type ListedSession } from './session-list.tsx'

interface FiltersProps {
  filter: Filter
  onChange: (filter: Filter) => void
  listed: ListedSession[]
}

export function Filters({ filter, onChange, listed }: FiltersProps) {
  const all = servers.value
  const machines = Object.fromEntries(all.flatMap(machinesOf).map(({ key, name }) => [key, name]))
  const machine = filter.machine && machines[filter.machine] ? filter.machine : undefined
  const folders = all
    .filter((server) => !machine || machinesOf(server).some(({ key }) => key === machine))
    .flatMap(({ sessions, recentFolders }) => [
      ...viewOf(sessions).sessions.map(folderOf),
      ...recentFolders.value.map(({ path }) => path),
    ])
  const { waiting, failed, ready, working } = sectionLabels()
  const pickStatus = (status?: string) =>
    onChange({
      ...filter,
      archived: status === 'archived',
      state: status === 'archived' ? undefined : (status as SessionState),
    })
  return (
    <div class="filters" role="group" aria-label={t('Filters')}>
      <Picker
        label={t('Status')}
        any={t('Any status')}
        options={{ waiting, failed, ready, working, idle: t('Idle'), archived: t('Archived') }}
        value={filter.archived ? 'archived' : filter.state}
        onPick={pickStatus}
      />
      <Picker
        label={t('Folder')}
        any={t('All folders')}
        options={folderLabels(
          [...folders, ...listed.map(({ session }) => folderOf(session))].concat(filter.folder ?? []),
        )}
        value={filter.folder}
        onPick={(folder) => onChange({ ...filter, folder })}
      />
      {Object.keys(machines).length > 1 && (
        <Picker
          label={t('Machine')}
          any={t('All machines')}
          options={machines}
          value={machine}
          onPick={(key) => onChange({ ...filter, machine: key })}
        />
      )}
    </div>
  )
}
