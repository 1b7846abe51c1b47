import { servers } from './servers.ts'
import { Shell } from './shell.tsx'
import { lazy } from './ui/lazy.tsx'
import { Toasts } from './ui/toasts.tsx'

const Pair = lazy(() => import('./settings/pair.tsx'))

export const App = () => (
  <>
    {servers.value.length ? <Shell /> : <Pair />}
    <Toasts />
  </>
)
