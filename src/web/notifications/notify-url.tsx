import { useState } from 'preact/hooks'
import { randomId } from '../../client/index.ts'
import type { Server } from '../server.ts'
import { nameOf, servers } from '../servers.ts'
import { Code } from '../text/code.tsx'
import { useAction, useLoad } from '../ui/async.ts'
import { Failure } from '../ui/states.tsx'

/** Whoever knows a topic can read it, and this command gets copied as it is. */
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
          {nameOf(server)} posts to ntfy or a webhook.{sent && !busy && !error && ' The test was posted.'}
        </p>
        {/* A subscribed device's test would go to the device. */}
        {!pushing && !value.endpoint && (
          <button
            class="link"
            disabled={busy}
            onClick={() => run(() => server.client.testPush().then(() => setSent(true)))}
          >
            Post a test
          </button>
        )}
      </div>
      <Failure message={error} />
    </>
  )
}

export const NotifyUrl = ({ pushing }: { pushing: boolean }) => (
  <section class="stack">
    <h2 class="section-title">Without push</h2>
    {servers.value.map((server) => (
      <Posting key={server.url} server={server} pushing={pushing} />
    ))}
    <p class="muted">
      A server can post to the ntfy app or to a webhook, which needs no HTTPS. By default, those posts have no
      conversation text.
    </p>
    <Code code={COMMAND} title="On the server" wrap />
  </section>
)
