import { Share } from 'lucide-preact'
import { useEffect, useState } from 'preact/hooks'
import { pair, type Paired } from '../../client/index.ts'
import { pairingCode } from '../location.ts'
import { useAction } from '../ui/async.ts'
import { count } from '../ui/format.ts'
import { Failure, Loading } from '../ui/states.tsx'
import { useCell } from '../ui/store.ts'
import { isInstalled, isIos, suggestDeviceName } from './device.ts'

interface PairProps {
  url: string
  /** Set if this device was paired a moment ago. */
  unpaired?: { unsent: number }
  onPaired: (paired: Paired) => void
}

/** A home-screen app on iOS has storage of its own, so a code that Safari redeems would pair the wrong one. */
const InstallOnIos = ({ code, onSkip }: { code?: string; onSkip: () => void }) => (
  <>
    <ol class="steps">
      <li>
        Tap <Share role="img" aria-label="Share" />, then <strong>Add to Home Screen</strong>.
      </li>
      <li>Open Holdfast from your home screen.</li>
      <li>{code ? 'Type this code there:' : 'Type a pairing code there.'}</li>
    </ol>
    {code && <p class="group invitation pairing-code">{code}</p>}
    <button class="button" onClick={onSkip}>
      Use it in this browser instead
    </button>
  </>
)

export function Pair({ url, unpaired, onPaired }: PairProps) {
  const linked = useCell(pairingCode)
  const [guiding, setGuiding] = useState(isIos && !isInstalled())
  const [code, setCode] = useState('')
  const [name, setName] = useState(suggestDeviceName)
  const pairing = useAction()

  async function redeem(given: string) {
    const paired = await pair({ url, code: given, name: name.trim() }).finally(() => pairingCode.set(undefined))
    // Asks the browser not to evict the token and the outbox. Plain HTTP has no such API.
    if (matchMedia('(pointer: coarse)').matches) void navigator.storage?.persist()
    onPaired(paired)
  }
  useEffect(() => {
    if (linked && !guiding) pairing.run(() => redeem(linked))
  }, [linked, guiding])

  const form = (
    <form class="stack" onSubmit={pairing.submit(() => redeem(code))}>
      <label class="field">
        <span>Pairing code</span>
        <input
          class="input pairing-code"
          required
          maxLength={64}
          autocomplete="one-time-code"
          autocapitalize="characters"
          spellcheck={false}
          value={code}
          onInput={({ currentTarget }) => setCode(currentTarget.value)}
        />
      </label>
      <label class="field">
        <span>Name of this device</span>
        <input
          class="input"
          required
          maxLength={64}
          pattern=".*\S.*"
          value={name}
          onInput={({ currentTarget }) => setName(currentTarget.value)}
        />
      </label>
      <Failure message={pairing.error} />
      <button class="button primary" disabled={pairing.busy}>
        Pair this device
      </button>
      <small>
        To get a code, run <code>holdfast pair</code> on your computer, or open Settings, then Connect a phone, on a
        paired device.
      </small>
    </form>
  )
  return (
    <main class="scroll">
      <div class="page welcome stack loose">
        <header>
          <img src="icon.svg" alt="" width={64} height={64} />
          <h1>{guiding ? 'Install Holdfast' : 'Welcome to Holdfast'}</h1>
          <p class="muted">Your coding agents, from anywhere.</p>
        </header>
        {unpaired && (
          <p class="callout" role="status">
            This device is no longer paired, and its copy of your sessions is erased.
            {unpaired.unsent > 0 && ` Pair it again to send ${count(unpaired.unsent, 'waiting message')}.`}
          </p>
        )}
        {guiding ? (
          <InstallOnIos code={linked} onSkip={() => setGuiding(false)} />
        ) : linked ? (
          <Loading label="Pairing" />
        ) : (
          form
        )}
      </div>
    </main>
  )
}
