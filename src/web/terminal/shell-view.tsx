import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import type { Client } from '../../client/index.ts'
import { useAfter } from '../ui/async.ts'
import { Spinner } from '../ui/states.tsx'
import { ShellLink } from './shell-link.ts'
import { isLasting, Unavailable } from './unavailable.tsx'
import { ArrowDown, ArrowLeft, ArrowRight, ArrowUp, ClipboardPaste } from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import { toastError } from '../ui/toasts.tsx'

const arrows = () => [
  { label: t('Left'), letter: 'D', icon: ArrowLeft },
  { label: t('Down'), letter: 'B', icon: ArrowDown },
  { label: t('Up'), letter: 'A', icon: ArrowUp },
  { label: t('Right'), letter: 'C', icon: ArrowRight },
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
    <div class="terminal-keys" role="group" aria-label={t('Keys')}>
      <Key onClick={() => terminal.input('\x1b')}>Esc</Key>
      <Key onClick={() => terminal.input('\t')}>Tab</Key>
      <Key pressed={ctrl} onClick={holdCtrl}>
        Ctrl
      </Key>
      {arrows().map(({ label, letter, icon: Icon }) => (
        <Key key={letter} label={label} onClick={() => arrow(letter)}>
          <Icon />
        </Key>
      ))}
      {isSecureContext && (
        <Key label={t('Paste')} onClick={paste}>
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
        {t('The shell has ended.')}
        <button class="link" onClick={retry}>
          {t('Start a new one')}
        </button>
      </p>
    )
  }
  if (shellProblem && (state === 'closed' || isLasting(shellProblem)))
    return <Unavailable shellProblem={shellProblem} retry={retry} />
  if (waiting) {
    return (
      <p class="terminal-note" role="status">
        <Spinner /> {state === 'open' ? t('Restoring…') : t('Connecting. Keys are not sent.')}
      </p>
    )
  }
  if (!misfit) return null
  return (
    <p class="terminal-note">
      {t('Sized for another device.')}
      <button class="link" onClick={() => link.claimSize()}>
        {t('Fit to this one')}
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
