import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { Client } from '../../client/index.ts'
import { useAfter } from '../ui/async.ts'
import { Spinner } from '../ui/states.tsx'
import { ShellLink } from './shell-link.ts'
import { isLasting, Unavailable } from './unavailable.tsx'
import { ArrowDown, ArrowLeft, ArrowRight, ArrowUp, ClipboardPaste } from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import { toastError } from '../ui/toasts.tsx'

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
function Keys({ link }: { link: ShellLink }) {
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

/** A reconnect or a resize that takes less than this shows no message. */
const BLIP_MS = 400

interface ShellViewProps {
  client: Client
  path: string
  /** Starts over, with a new shell if the old one has ended. */
  retry: () => void
}

function Status({ link, retry }: { link: ShellLink; retry: () => void }) {
  const state = link.state.value
  const misfit = useAfter(!link.fits.value, BLIP_MS)
  const waiting = useAfter(state !== 'live', BLIP_MS)
  const { shellProblem } = link

  if (shellProblem?.code === 'shell_ended') {
    return (
      <p class="terminal-note" role="status">
        The shell has ended.
        <button class="link" onClick={retry}>
          Start a new one
        </button>
      </p>
    )
  }
  if (shellProblem && (state === 'closed' || isLasting(shellProblem)))
    return <Unavailable shellProblem={shellProblem} retry={retry} />
  if (waiting) {
    return (
      <p class="terminal-note" role="status">
        <Spinner /> {state === 'open' ? 'Restoring…' : 'Connecting. Keys are not sent.'}
      </p>
    )
  }
  if (!misfit) return null
  return (
    <p class="terminal-note">
      Sized for another device.
      <button class="link" onClick={() => link.claimSize()}>
        Fit to this one
      </button>
    </p>
  )
}

export default function ShellView({ client, path, retry }: ShellViewProps) {
  const host = useRef<HTMLDivElement>(null)
  const [link, setLink] = useState<ShellLink>()
  useLayoutEffect(() => {
    const opened = new ShellLink(client, path, host.current!)
    setLink(opened)
    opened.terminal.focus()
    return () => opened.close()
  }, [])
  return (
    <>
      <div class="terminal-area">
        <div ref={host} class="terminal-host" />
        {link && <Status link={link} retry={retry} />}
      </div>
      {link && <Keys link={link} />}
    </>
  )
}
