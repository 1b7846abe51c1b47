import { useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import type { HoldfastError } from '../../client/index.ts'
import type { ScreenProps } from '../server.ts'
import { nameOf } from '../servers.ts'
import { useLoad } from '../ui/async.ts'
import { lazy } from '../ui/lazy.tsx'
import { Bar } from '../ui/screen.tsx'
import { Loading } from '../ui/states.tsx'
import { Unavailable } from './unavailable.tsx'

/** xterm.js is large, so it is fetched only once there is a shell to show. */
const ShellView = lazy(() => import('./shell-view.tsx'))

function Shell({ server: { client }, id, retry }: ScreenProps & { retry: () => void }) {
  const path = `/v1/sessions/${id}/terminal`
  const check = () =>
    client.request('GET', path).then(
      () => undefined,
      (error: HoldfastError) => error,
    )
  const { loading, value: shellProblem } = useLoad(check, [])
  if (loading) return <Loading />
  if (!shellProblem) return <ShellView client={client} path={path} retry={retry} />
  return <Unavailable shellProblem={shellProblem} retry={retry} />
}

export default function TerminalScreen(props: ScreenProps) {
  const { server, id } = props
  const [attempt, setAttempt] = useState(0)
  const session = server.session(id)
  const subtitle = [(server.info.value?.fleet && session?.machine) || nameOf(server), session?.cwd]
    .filter(Boolean)
    .join(' · ')
  return (
    <>
      <Bar title={t('Terminal')} subtitle={subtitle} back={server.link(`/s/${id}`)} />
      <Shell key={attempt} {...props} retry={() => setAttempt(attempt + 1)} />
    </>
  )
}
