import { SquareTerminal } from 'lucide-preact'
import { useState } from 'preact/hooks'
import type { Session } from '../../client/index.ts'
import { redirect } from '../location.ts'
import type { Server } from '../server.ts'
import { nameOf } from '../servers.ts'
import { useAction } from '../ui/async.ts'
import { Confirm } from '../ui/sheet.tsx'
import { Failure } from '../ui/states.tsx'

/** Stands in for the composer while a terminal has the session. */
export default function OpenInTerminal({ server, session: { id } }: { server: Server; session: Session }) {
  const [confirming, setConfirming] = useState(false)
  const forking = useAction()
  const fork = async () => redirect(server.link(`/s/${(await server.client.forkSession(id)).id}`))
  return (
    <section class="composer stack" aria-label="Open in a terminal">
      <Failure message={forking.error} />
      <div class="composer-box read-only stack">
        <p role="status">
          <SquareTerminal />
          <span>
            <strong>Open in a terminal.</strong> Read-only here.
          </span>
        </p>
        <div class="actions">
          <button class="button" disabled={forking.busy} onClick={() => forking.run(fork)}>
            {forking.busy ? 'Forking…' : 'Fork a copy'}
          </button>
          <button class="button primary" onClick={() => setConfirming(true)}>
            Take over…
          </button>
        </div>
      </div>
      {confirming && (
        <Confirm
          title="Take over this session?"
          verb="Take over"
          action={() => server.client.takeOver(id)}
          onClose={() => setConfirming(false)}
        >
          The agent in the terminal on {nameOf(server)} quits, and whatever it is doing stops. The same session then
          goes on here.
        </Confirm>
      )}
    </section>
  )
}
