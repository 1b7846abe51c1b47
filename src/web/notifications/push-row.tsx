import { CircleAlert, CircleCheck, CloudOff } from 'lucide-preact'
import { useRef } from 'preact/hooks'
import { isOffline } from '../connection.tsx'
import type { Server } from '../server.ts'
import { nameOf } from '../servers.ts'
import { useAfter, useLoad } from '../ui/async.ts'
import { Spinner } from '../ui/states.tsx'
import { viewOf } from '../ui/store.ts'
import { arrived } from './start.ts'
import { subscribe } from './subscription.ts'

const LATE_MS = 15_000

/** Whether one server's pushes reach this device. It sends a test whenever `tests` goes up. */
export function PushRow({ server, tests }: { server: Server; tests: number }) {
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
    if (isOffline(server)) return [<CloudOff />, 'Offline. It is set up when this app next reaches it.']
    if (loading || !(value ?? error)) return [<Spinner />, 'Setting up…']
    if (error) return [<CircleAlert />, error]
    if (late) return [<CircleAlert />, 'The test was sent, but has not arrived. Check this device’s connection.']
    if (awaited) return [<Spinner />, 'Waiting for the test…']
    return [<CircleCheck />, tag ? 'The test arrived. If nothing showed, check Do Not Disturb.' : 'On']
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
