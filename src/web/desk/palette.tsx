import {
  FileDiff,
  Import,
  Keyboard,
  ListChecks,
  MessageSquare,
  Plus,
  Search,
  Settings,
  Smartphone,
  type LucideIcon,
} from 'lucide-preact'
import type { ComponentChild } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { baseName } from '../../../lib/display/format.ts'
import { folderOf, titleOf } from '../../../lib/display/session.ts'
import { t } from '../../../lib/i18n/index.ts'
import { compareByUrgency } from '../../../lib/session-state.ts'
import { confirmsComposition } from '../composer/keys.ts'
import { isOffline } from '../connection.tsx'
import { menuFor, type MenuEntry } from '../sessions/menu.tsx'
import { machineName, useSessions } from '../sessions/session-list.tsx'
import { Status } from '../sessions/session-row.tsx'
import { Sheet } from '../ui/sheet.tsx'
import type { DeskProps } from './start.tsx'

interface Entry {
  label: string
  icon: LucideIcon
  detail?: string
  status?: ComponentChild
  run?: () => void
  /** Takes the palette's place. */
  sheet?: MenuEntry['sheet']
}

const RECENT_SESSIONS = 5
const MAX_MATCHES = 50

const goTo = (link: string) => () => location.assign(link)
const fold = (text: string) => text.normalize('NFKC').toLocaleLowerCase()

function commandsFor({ server, id }: DeskProps, showKeys: () => void): Entry[] {
  const session = server.session(id)
  const go = (path: string) => goTo(server.link(path))
  const here = session
    ? [
        { label: t('Changes'), icon: FileDiff, run: go(`/s/${id}/changes`) },
        ...menuFor(server, session).map((entry) => ({ ...entry, run: () => entry.run?.(server, session) })),
      ].map((entry) => ({ ...entry, detail: t('This session') }))
    : []
  return [
    { label: t('New session'), icon: Plus, run: go('/new') },
    ...here,
    { label: t('Continue a session from a terminal'), icon: Import, run: go('/imports') },
    { label: t('Manage sessions'), icon: ListChecks, run: go('/manage') },
    { label: t('Connect a phone'), icon: Smartphone, run: go('/settings/phone') },
    { label: t('Settings'), icon: Settings, run: go('/settings') },
    { label: t('Keyboard shortcuts'), icon: Keyboard, run: showKeys },
  ]
}

/** Those that have every typed word. One whose label starts with the text comes first. */
function matching(entries: Entry[], typed: string) {
  const text = fold(typed)
  const words = text.split(/\s+/)
  const rank = ({ label }: Entry) => Number(!fold(label).startsWith(text))
  return entries
    .filter(({ label, detail = '' }) => words.every((word) => fold(`${label} ${detail}`).includes(word)))
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, MAX_MATCHES)
}

function useEntries(props: DeskProps, typed: string, showKeys: () => void): Entry[] {
  const commands = commandsFor(props, showKeys)
  const sessions = useSessions({})
    .listed.filter(({ session }) => session.id !== props.id)
    .sort((a, b) => compareByUrgency(a.session, b.session))
    .map(({ server, session, href }) => ({
      label: titleOf(session),
      icon: MessageSquare,
      detail: [machineName({ server, session }), baseName(folderOf(session))].filter(Boolean).join(' · '),
      status: <Status session={session} stale={isOffline(server)} />,
      run: goTo(href),
    }))
  if (!typed) return [...sessions.slice(0, RECENT_SESSIONS), ...commands]
  // It also finds the titles of sessions that the list has not loaded.
  const search = goTo(props.server.link(`/search?${new URLSearchParams({ q: typed })}`))
  return [
    ...matching([...commands, ...sessions], typed),
    { label: t('Search for “{words}”', { words: typed }), icon: Search, run: search },
  ]
}

export function Palette({ showKeys, onClose, ...props }: DeskProps & { showKeys: () => void; onClose: () => void }) {
  const [{ text, index }, setState] = useState({ text: '', index: 0 })
  const [chosen, setChosen] = useState<Entry>()
  const field = useRef<HTMLInputElement>(null)
  const entries = useEntries(props, text.trim(), showKeys)
  const active = Math.min(index, entries.length - 1)
  const activeId = `palette-${active}`
  useLayoutEffect(() => field.current?.focus(), [])
  useLayoutEffect(() => document.getElementById(activeId)?.scrollIntoView({ block: 'nearest' }), [activeId])

  const session = props.server.session(props.id)
  if (chosen?.sheet && session) return <chosen.sheet server={props.server} session={session} onClose={onClose} />

  function choose(entry: Entry) {
    if (entry.sheet) return setChosen(entry)
    onClose()
    entry.run?.()
  }

  function onKeyDown(event: KeyboardEvent) {
    if (confirmsComposition(event)) return
    const step = event.key === 'ArrowDown' ? 1 : event.key === 'ArrowUp' ? -1 : 0
    if (step) setState({ text, index: (active + step + entries.length) % entries.length })
    else if (event.key === 'Enter') choose(entries[active]!)
    else return
    event.preventDefault()
  }

  const label = t('Find a session or a command')
  return (
    <Sheet title={t('Commands')} onClose={onClose}>
      <input
        ref={field}
        class="input palette-field"
        role="combobox"
        aria-label={label}
        aria-expanded="true"
        aria-controls="palette"
        aria-activedescendant={activeId}
        placeholder={label}
        value={text}
        onInput={({ currentTarget }) => setState({ text: currentTarget.value, index: 0 })}
        onKeyDown={onKeyDown}
      />
      <div id="palette" class="palette" role="listbox" aria-label={t('Commands')} tabIndex={0} onKeyDown={onKeyDown}>
        {entries.map((entry, place) => (
          <div
            key={place}
            id={`palette-${place}`}
            class="row"
            role="option"
            aria-selected={place === active}
            onClick={() => choose(entry)}
          >
            <entry.icon />
            <span class="clip">{entry.label}</span>
            {entry.status}
            <small class="clip">{entry.detail}</small>
          </div>
        ))}
      </div>
    </Sheet>
  )
}
