import { Bell, BellOff } from 'lucide-preact'
import { useState } from 'preact/hooks'
import type { ScreenProps } from '../server.ts'
import { servers } from '../servers.ts'
import { useAction, useNow } from '../ui/async.ts'
import { Screen } from '../ui/screen.tsx'
import { Failure } from '../ui/states.tsx'
import { NotifyUrl } from './notify-url.tsx'
import { PushRow } from './push-row.tsx'
import { isOn, obstacle, setOn, unsubscribe } from './subscription.ts'

const OBSTACLES = {
  insecure: 'Browsers allow push only over HTTPS, and this address is plain HTTP.',
  not_installed:
    'An iPhone or iPad gives push only to installed apps. Tap Share, then Add to Home Screen, and turn it on there.',
  unsupported: 'This browser has no push. A private window often lacks it.',
  denied: 'Notifications are blocked for this app. Allow them in the settings of the browser or the device.',
}

export default function Notifications({ server }: ScreenProps) {
  const all = servers.value
  const [tests, setTests] = useState(0)
  const { busy, error, run } = useAction()
  // The permission can be changed outside the page.
  useNow(1000)
  const blocked = obstacle()
  const on = isOn()

  async function turnOn() {
    const answer = await Notification.requestPermission()
    if (answer === 'default') throw new Error('The browser has not allowed notifications. Try again, and choose Allow.')
    setOn(answer === 'granted')
    setTests(tests + 1)
  }

  async function turnOff() {
    setOn(false)
    await Promise.all(all.map(unsubscribe))
  }

  return (
    <Screen title="Notifications" back={server.link('/settings')}>
      <section class="stack">
        <p class="muted">Be told when a session needs you, finishes or fails, unless you are looking at it.</p>
        {blocked && (
          <div class="callout warning" role="status">
            <BellOff />
            <p>{OBSTACLES[blocked]}</p>
          </div>
        )}
        {blocked === 'insecure' && (
          <a class="button" href={server.link('/settings/phone')}>
            Set up an HTTPS address
          </a>
        )}
        {!blocked && !on && (
          <button class="button primary" disabled={busy} onClick={() => run(turnOn)}>
            <Bell /> Turn on for this device
          </button>
        )}
        {on && (
          <>
            <ul class="group plain-list">
              {all.map((each) => (
                <PushRow key={each.url} server={each} tests={tests} />
              ))}
            </ul>
            <div class="actions">
              <button class="button" disabled={busy} onClick={() => setTests(tests + 1)}>
                Send a test
              </button>
              <button class="button" disabled={busy} onClick={() => run(turnOff)}>
                Turn off
              </button>
            </div>
          </>
        )}
        <Failure message={error} />
      </section>
      <NotifyUrl pushing={on || busy} />
    </Screen>
  )
}
