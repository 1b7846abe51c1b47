import { ArrowDown, ArrowLeft, ArrowRight, ArrowUp, ClipboardPaste } from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import { toastError } from '../ui/toasts.tsx'
import type { ShellLink } from './shell-link.ts'

const ARROWS = [
  { label: 'Left', letter: 'D', icon: ArrowLeft },
  { label: 'Down', letter: 'B', icon: ArrowDown },
  { label: 'Up', letter: 'A', icon: ArrowUp },
  { label: 'Right', letter: 'C', icon: ArrowRight },
]

interface KeyProps {
  label?: string
  pressed?: boolean
  onClick: () => void
  children: ComponentChildren
}

/** It does not take the focus, which would put the keyboard away. */
const Key = ({ label, pressed, ...rest }: KeyProps) => (
  <button type="button" aria-label={label} aria-pressed={pressed} onMouseDown={(it) => it.preventDefault()} {...rest} />
)

/** What a phone's keyboard lacks. */
export function Keys({ link }: { link: ShellLink }) {
  const { terminal } = link
  const ctrl = link.ctrl.value

  function arrow(letter: string) {
    const plain = terminal.modes.applicationCursorKeysMode ? 'O' : '['
    terminal.input(`\x1b${ctrl ? '[1;5' : plain}${letter}`)
  }
  function holdCtrl() {
    link.ctrl.value = !ctrl
    terminal.focus()
  }
  const paste = () => void navigator.clipboard.readText().then((text) => link.paste(text), toastError)

  return (
    <div class="terminal-keys" role="group" aria-label="Keys">
      <Key onClick={() => terminal.input('\x1b')}>Esc</Key>
      <Key onClick={() => terminal.input('\t')}>Tab</Key>
      <Key pressed={ctrl} onClick={holdCtrl}>
        Ctrl
      </Key>
      {ARROWS.map(({ label, letter, icon: Icon }) => (
        <Key key={letter} label={label} onClick={() => arrow(letter)}>
          <Icon />
        </Key>
      ))}
      {isSecureContext && (
        <Key label="Paste" onClick={paste}>
          <ClipboardPaste />
        </Key>
      )}
    </div>
  )
}
