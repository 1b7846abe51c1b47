import { useLayoutEffect, useState } from 'preact/hooks'
import { baseName } from '../../../lib/display/format.ts'
import { typedMention, withMention } from '../../../lib/mentions.ts'
import { safeText } from '../../../lib/safe-text.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { Controls, FileList } from '../../client/index.ts'
import { useLoad } from '../ui/async.ts'

type Commands = Controls['commands']
export type FindFiles = (typed: string) => Promise<FileList>

interface Offer {
  label: string
  hint?: string
  detail?: string
  /** The text before the cursor, once it is taken. */
  completed: string
}

function matching(commands: Commands, text: string): Offer[] {
  const typed = /^\/(\S*)$/.exec(text)?.[1]?.toLowerCase()
  if (typed === undefined) return []
  const place = ({ name }: Commands[number]) => name.toLowerCase().indexOf(typed)
  return commands
    .filter((command) => place(command) >= 0)
    .sort((a, b) => place(a) - place(b))
    .map(({ name, hint, description }) => ({ label: `/${name}`, hint, detail: description, completed: `/${name} ` }))
}

function useFiles(text: string, find?: FindFiles): Offer[] {
  const typed = typedMention(text)
  const { value, error } = useLoad(async () => (typed === undefined ? undefined : find?.(typed)), [typed])
  if (typed === undefined || error || !value) return []
  return value.files.map(({ path }) => ({
    label: safeText(baseName(path)),
    detail: safeText(path.slice(0, -baseName(path).length)),
    completed: withMention(text, path),
  }))
}

/**
 * Completes slash commands and `@` files: the list to show, attributes for the text field, and a handler for its keys.
 * `text` is what stands before the cursor.
 */
export function useCompletions(commands: Commands, text: string, setText: (text: string) => void, find?: FindFiles) {
  const files = useFiles(text, find)
  const [state, setState] = useState({ text, index: 0, dismissed: false })
  const { index, dismissed } = state.text === text ? state : { index: 0, dismissed: false }
  const matches = dismissed ? [] : [...matching(commands, text), ...files]
  const active = matches[index]
  const activeId = active && `completion-${index}`

  useLayoutEffect(() => {
    if (activeId) document.getElementById(activeId)?.scrollIntoView({ block: 'nearest' })
  }, [activeId])

  /** True if the key was used. */
  function handleKey({ key, shiftKey }: KeyboardEvent) {
    if (!active || shiftKey) return false
    const step = key === 'ArrowDown' ? 1 : key === 'ArrowUp' ? -1 : 0
    if (step) setState({ text, index: (index + step + matches.length) % matches.length, dismissed: false })
    else if (key === 'Escape') setState({ text, index: 0, dismissed: true })
    else if (key === 'Tab' || (key === 'Enter' && `${text} ` !== active.completed)) setText(active.completed)
    else return false
    return true
  }

  const list = active && (
    <div
      id="completions"
      class="completions group"
      role="listbox"
      aria-label={files.length > 0 ? t('Files') : t('Commands')}
      tabIndex={0}
    >
      {matches.map(({ label, hint, detail, completed }, place) => (
        <div
          key={completed}
          id={`completion-${place}`}
          class="row"
          role="option"
          aria-selected={place === index}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => setText(completed)}
        >
          <span class="row-text">
            <span class="clip">
              {label} <small>{hint}</small>
            </span>
            <small class="clip">{detail}</small>
          </span>
        </div>
      ))}
    </div>
  )
  return { list, handleKey, field: { 'aria-controls': active && 'completions', 'aria-activedescendant': activeId } }
}
