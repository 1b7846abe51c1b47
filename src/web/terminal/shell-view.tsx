import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { Client } from '../../client/index.ts'
import { useAfter } from '../ui/async.ts'
import { Spinner } from '../ui/states.tsx'
import { Keys } from './keys.tsx'
import { ShellLink } from './shell-link.ts'
import { isLasting, Unavailable } from './unavailable.tsx'

/** What is over sooner is not worth a word. */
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
  if (shellProblem && (state === 'closed' || isLasting(shellProblem))) {
    return (
      <div class="terminal-advice scroll">
        <Unavailable shellProblem={shellProblem} retry={retry} />
      </div>
    )
  }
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
