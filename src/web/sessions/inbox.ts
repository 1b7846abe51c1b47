// How the list is arranged, and what other parts of the app may ask of it.
import { signal } from '@preact/signals'
import { baseName } from '../../../lib/display/format.ts'
import { folderOf } from '../../../lib/display/session.ts'
import { t } from '../../../lib/i18n/index.ts'
import { compareByUrgency, sectionOf, type Section } from '../../../lib/session-state.ts'
import { groupBy } from '../group-by.ts'
import { appStore, lastUnpaired } from '../servers.ts'
import { isFiltered, machineName, type Filter, type ListedSession } from './session-list.tsx'

// Of these two, nothing is stored while they are not set.
export const listFilter = appStore.signal<Filter>('listFilter', {}, (filter) =>
  isFiltered(filter) ? filter : undefined,
)
// It may name a folder of a server whose data this device must forget.
lastUnpaired.subscribe((gone) => gone && (listFilter.value = {}))
export const byRepository = appStore.signal<boolean>('byRepository', false, (on) => on || undefined)
/** Set it to the `href` of a session that waits, to answer its cards and then the others' without leaving the list. */
export const answering = signal<string>()

export const sectionLabels = (): Record<Section, string> => ({
  waiting: t('Needs you'),
  failed: t('Failed'),
  ready: t('Ready to review'),
  working: t('Working'),
  pinned: t('Pinned'),
  rest: t('Everything else'),
})

/** Labels by path: the last name of each, or the whole path where two end alike. */
export function folderLabels(paths: string[]) {
  const groups = groupBy(new Set(paths), baseName)
  const sorted = [...groups].sort(([a], [b]) => (a.toLowerCase() < b.toLowerCase() ? -1 : 1))
  return Object.fromEntries(sorted.flatMap(([name, same]) => same.map((path) => [path, same[1] ? path : name])))
}

export interface Group {
  key: string
  label: string
  /** Unless it is a repository. */
  section?: Section
  rows: ListedSession[]
}

/** Sections, or else repositories. Either way the most urgent comes first, of the groups and within each. */
export function arrange(listed: ListedSession[]): Group[] {
  const sorted = listed.toSorted((a, b) => compareByUrgency(a.session, b.session))
  if (!byRepository.value) {
    const sections = groupBy(sorted, ({ session }) => sectionOf(session))
    return [...sections].map(([section, rows]) => ({ key: section, section, label: sectionLabels()[section], rows }))
  }
  const names = folderLabels(listed.map(({ session }) => folderOf(session)))
  return [...groupBy(sorted, (row) => `${machineName(row)} ${folderOf(row.session)}`)].map(([key, rows]) => ({
    key,
    label: [names[folderOf(rows[0]!.session)], machineName(rows[0]!)].filter(Boolean).join(' · '),
    rows,
  }))
}
