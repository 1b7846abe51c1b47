import { SquareTerminal } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import type { Session } from '../../client/index.ts'
import { redirect } from '../location.ts'
import type { Server } from '../server.ts'
import { nameOf } from '../servers.ts'
import { machineName } from '../sessions/session-list.tsx'
import { useAction } from '../ui/async.ts'
import { rich } from '../ui/rich.tsx'
import { Confirm } from '../ui/sheet.tsx'
import { Failure } from '../ui/states.tsx'

/** Stands in for the composer while a terminal has the session. */
export default function OpenInTerminal({ server, session }: { server: Server; session: Session }) {
  const { id, waitsInTerminal } = session
  const [confirming, setConfirming] = useState(false)
  const forking = useAction()
  const fork = async () => redirect(server.link(`/s/${(await server.client.forkSession(id)).id}`))
  return (
    <section class="composer stack" aria-label={t('Open in a terminal')}>
      <Failure message={forking.error} />
      <div class="composer-box read-only stack">
        <p role="status">
          <SquareTerminal />
          <span>
            {waitsInTerminal
              ? rich('<b>Open in a terminal,</b> which waits for your answer there.', {})
              : rich('<b>Open in a terminal.</b> Read-only here.', {})}
          </span>
        </p>
        <div class="actions">
          <button class="button" disabled={forking.busy} onClick={() => forking.run(fork)}>
            {forking.busy ? t('Forking…') : t('Fork a copy')}
          </button>
          <button class="button primary" onClick={() => setConfirming(true)}>
            {t('Take over…')}
          </button>
        </div>
      </div>
      {confirming && (
        <Confirm
          title={t('Take over this session?')}
          verb={t('Take over')}
          action={() => server.client.takeOver(id)}
          onClose={() => setConfirming(false)}
        >
          {t(
            'The agent in the terminal on {machine} quits, and whatever it is doing stops. The same session then goes on here.',
            { machine: machineName({ server, session }) ?? nameOf(server) },
          )}
        </Confirm>
      )}
    </section>
  )
}
