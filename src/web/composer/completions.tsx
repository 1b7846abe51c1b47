import { useLayoutEffect, useState } from 'preact/hooks'
import type { Controls } from '../../../schemas/index.ts'

type Commands = Controls['commands']

function matching(commands: Commands, text: string) {
  const typed = /^\/(\S*)$/.exec(text)?.[1]?.toLowerCase()
  if (typed === undefined) return []
  const place = ({ name }: Commands[number]) => name.toLowerCase().indexOf(typed)
  return commands.filter((command) => place(command) >= 0).sort((a, b) => place(a) - place(b))
}

/** Completes slash commands: the list to show, attributes for the text field, and a handler for its keys. */
export function useCompletions(commands: Commands, text: string, setText: (text: string) => void) {
  const [state, setState] = useState({ text, index: 0, dismissed: false })
  const { index, dismissed } = state.text === text ? state : { index: 0, dismissed: false }
  const matches = dismissed ? [] : matching(commands, text)
  const active = matches[index]
  const activeId = active && `completion-${index}`
  const complete = (name: string) => setText(`/${name} `)

  useLayoutEffect(() => {
    if (activeId) document.getElementById(activeId)?.scrollIntoView({ block: 'nearest' })
  }, [activeId])

  /** True if the key was used. */
  function handleKey({ key, shiftKey }: KeyboardEvent) {
    if (!active || shiftKey) return false
    const step = key === 'ArrowDown' ? 1 : key === 'ArrowUp' ? -1 : 0
    if (step) setState({ text, index: (index + step + matches.length) % matches.length, dismissed: false })
    else if (key === 'Escape') setState({ text, index: 0, dismissed: true })
    else if (key === 'Tab' || (key === 'Enter' && text !== `/${active.name}`)) complete(active.name)
    else return false
    return true
  }

  const list = active && (
    <div id="completions" class="completions group" role="listbox" aria-label="Commands" tabIndex={0}>
      {matches.map(({ name, description, hint }, place) => (
        <div
          key={name}
          id={`completion-${place}`}
          class="row"
          role="option"
          aria-selected={place === index}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => complete(name)}
        >
          <span class="row-text">
            <span class="clip">
              /{name} <small>{hint}</small>
            </span>
            <small class="clip">{description}</small>
          </span>
        </div>
      ))}
    </div>
  )
  return { list, handleKey, field: { 'aria-controls': active && 'completions', 'aria-activedescendant': activeId } }
}
