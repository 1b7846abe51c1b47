import { Bell, BellOff, CircleAlert, CircleCheck, CloudOff } from 'lucide-preact'
import { useRef, useState } from 'preact/hooks'
import { sentences } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import { speaksForFleet } from '../fleet/same-fleet.ts'
import type { ScreenProps, Server } from '../server.ts'
import { nameOf, servers } from '../servers.ts'
import { useAction, useAfter, useLoad, useNow } from '../ui/async.ts'
import { Screen } from '../ui/screen.tsx'
import { Failure, Spinner } from '../ui/states.tsx'
import { isOn, obstacle, setOn, subscribe, unsubscribe } from './subscription.ts'
import { isOffline } from '../connection.tsx'
import { viewOf } from '../ui/store.ts'
import { arrived } from './start.ts'
import { randomId } from '../../client/index.ts'
import { Code } from '../text/code.tsx'

const obstacles = () => ({
  insecure: t('Browsers allow push only over HTTPS, and this address is plain HTTP.'),
  not_installed: t(
    'An iPhone or iPad gives push only to installed apps. Tap Share, then Add to Home Screen, and turn it on there.',
  ),
  unsupported: t('This browser has no push. A private window often lacks it.'),
  denied: t('Notifications are blocked for this app. Allow them in the settings of the browser or the device.'),
})

const LATE_MS = 15_000

/** Whether one server's pushes reach this device. It sends a test whenever `tests` goes up. */
function PushRow({ server, tests }: { server: Server; tests: number }) {
  const { live } = viewOf(server.sessions)
  const tested = useRef(0)
  async function setUp(): Promise<{ tag?: string }> {
    await subscribe(server)
    if (tested.current === tests) return {}
    tested.current = tests
    return server.client.testPush()
  }
  const { value, loading, error } = useLoad(() => (live ? setUp() : undefined), [live, tests])
  const tag = value?.tag
  const shown = arrived.value
  const awaited = !loading && !!tag && !shown.includes(tag)
  const late = useAfter(awaited, LATE_MS)

  function state() {
    if (isOffline(server)) return [<CloudOff />, t('Offline. It is set up when this app next reaches it.')]
    if (loading || !(value ?? error)) return [<Spinner />, t('Setting up…')]
    if (error) return [<CircleAlert />, error]
    if (late) return [<CircleAlert />, t('The test was sent, but has not arrived. Check this device’s connection.')]
    if (awaited) return [<Spinner />, t('Waiting for the test…')]
    return [<CircleCheck />, tag ? t('The test arrived. If nothing showed, check Do Not Disturb.') : t('On')]
  }
  const [icon, text] = state()
  return (
    <li class={error || late ? 'row danger' : 'row'}>
      {icon}
      <span class="row-text">
        {nameOf(server)}
        <small role="status">{text}</small>
      </span>
    </li>
  )
}

/** Whoever knows a topic can read it, and this command gets copied as it is. */
// untranslated: a command
const COMMAND = `holdfast serve --notify-url https://ntfy.sh/holdfast-${randomId()}`

function Posting({ server, pushing }: { server: Server; pushing: boolean }) {
  const { value } = useLoad(server.client.pushStatus, [pushing])
  const { busy, error, run } = useAction()
  const [sent, setSent] = useState(false)
  if (!value?.notifyUrl) return null
  return (
    <>
      <div class="callout">
        <p role="status">
          {sentences(
            t('{machine} posts to ntfy or a webhook.', { machine: nameOf(server) }),
            sent && !busy && !error && t('The test was posted.'),
          )}
        </p>
        {/* A subscribed device's test would go to the device. */}
        {!pushing && !value.endpoint && (
          <button
            class="link"
            disabled={busy}
            onClick={() => run(() => server.client.testPush().then(() => setSent(true)))}
          >
            {t('Post a test')}
          </button>
        )}
      </div>
      <Failure message={error} />
    </>
  )
}

const NotifyUrl = ({ pushing }: { pushing: boolean }) => (
  <section class="stack">
    <h2 class="section-title">{t('Without push')}</h2>
    {servers.value.map((server) => (
      <Posting key={server.url} server={server} pushing={pushing} />
    ))}
    <p class="muted">
      {t(
        'A server can post to the ntfy app or to a webhook, which needs no HTTPS. By default, those posts have no conversation text.',
      )}
    </p>
    <Code code={COMMAND} title={t('On the server')} wrap />
  </section>
)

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
    if (answer === 'default')
      throw new Error(t('The browser has not allowed notifications. Try again, and choose Allow.'))
    setOn(answer === 'granted')
    setTests(tests + 1)
  }

  async function turnOff() {
    setOn(false)
    await Promise.all(all.map(unsubscribe))
  }

  return (
    <Screen title={t('Notifications')} back={server.link('/settings')}>
      <section class="stack">
        <p class="muted">{t('Be told when a session needs you, finishes or fails, unless you are looking at it.')}</p>
        {blocked && (
          <div class="callout warning" role="status">
            <BellOff />
            <p>{obstacles()[blocked]}</p>
          </div>
        )}
        {blocked === 'insecure' && (
          <a class="button" href={server.link('/settings/phone')}>
            {t('Set up an HTTPS address')}
          </a>
        )}
        {!blocked && !on && (
          <button class="button primary" disabled={busy} onClick={() => run(turnOn)}>
            <Bell /> {t('Turn on for this device')}
          </button>
        )}
        {on && (
          <>
            <ul class="group plain-list">
              {all.filter(speaksForFleet).map((each) => (
                <PushRow key={each.url} server={each} tests={tests} />
              ))}
            </ul>
            <div class="actions">
              <button class="button" disabled={busy} onClick={() => setTests(tests + 1)}>
                {t('Send a test')}
              </button>
              <button class="button" disabled={busy} onClick={() => run(turnOff)}>
                {t('Turn off')}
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
