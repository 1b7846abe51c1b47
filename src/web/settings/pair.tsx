import { Share } from 'lucide-preact'
import { useEffect, useState } from 'preact/hooks'
import { sentences } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import { pair } from '../../client/index.ts'
import { HOME, pairingCode } from '../location.ts'
import { addServer, lastUnpaired } from '../servers.ts'
import { useAction } from '../ui/async.ts'
import { rich } from '../ui/rich.tsx'
import { Loading } from '../ui/states.tsx'
import { viewOf } from '../ui/store.ts'
import { isInstalled, isIos, suggestDeviceName } from './device.ts'
import { PairForm } from './pair-form.tsx'

/** A home-screen app on iOS has storage of its own, so a code that Safari redeems would pair the wrong one. */
const InstallOnIos = ({ code, onSkip }: { code?: string; onSkip: () => void }) => (
  <>
    <ol class="steps">
      <li>
        {rich('Tap {share}, then <b>Add to Home Screen</b>.', { share: <Share role="img" aria-label={t('Share')} /> })}
      </li>
      <li>{t('Open Holdfast from your home screen.')}</li>
      <li>{code ? t('Type this code there:') : t('Type a pairing code there.')}</li>
    </ol>
    {code && <p class="group invitation pairing-code">{code}</p>}
    <button class="button" onClick={onSkip}>
      {t('Use it in this browser instead')}
    </button>
  </>
)

/** The first screen, until the device is paired with a server. */
export default function Pair() {
  const linked = pairingCode.value
  const unpaired = lastUnpaired.value && viewOf(lastUnpaired.value.client)
  const [guiding, setGuiding] = useState(isIos && !isInstalled())
  const pairing = useAction()

  async function redeem(code: string, name: string) {
    addServer(HOME, await pair({ url: HOME, code, name }).finally(() => (pairingCode.value = undefined)))
  }
  useEffect(() => {
    if (linked && !guiding) pairing.run(() => redeem(linked, suggestDeviceName()))
  }, [linked, guiding])

  const form = (
    <div class="stack">
      <PairForm verb={t('Pair this device')} action={pairing} redeem={redeem} />
      <small>
        {rich(
          'To get a code, run <code>holdfast pair</code> on your computer, or open Settings, then Connect a phone, on a paired device.',
        )}
      </small>
    </div>
  )
  return (
    <main class="scroll">
      <div class="page welcome stack loose">
        <header>
          <img src="icon.svg" alt="" width={64} height={64} />
          <h1>{guiding ? t('Install Holdfast') : t('Welcome to Holdfast')}</h1>
          <p class="muted">{t('Your coding agents, from anywhere.')}</p>
        </header>
        {unpaired && (
          <p class="callout" role="status">
            {sentences(
              t('This device is no longer paired, and its copy of your sessions is erased.'),
              unpaired.unsent > 0 &&
                t('Pair it again to send {count, plural, one {# waiting message} other {# waiting messages}}.', {
                  count: unpaired.unsent,
                }),
            )}
          </p>
        )}
        {guiding ? (
          <InstallOnIos code={linked} onSkip={() => setGuiding(false)} />
        ) : linked ? (
          <Loading label={t('Pairing')} />
        ) : (
          form
        )}
      </div>
    </main>
  )
}
