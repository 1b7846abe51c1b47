import { render } from 'preact'
import { startLanguage } from './language/start.ts'
import { startNotifications } from './notifications/start.ts'
import { keepAppOnDevice, listenForInstallOffer } from './offline/install.ts'
import { followViewport } from './ui/viewport.ts'
import { servers } from './servers.ts'
import { Shell } from './shell.tsx'
import { lazy } from './ui/lazy.tsx'
import { Toasts } from './ui/toasts.tsx'

const Pair = lazy(() => import('./settings/pair.tsx'))

const App = () => (
  <>
    {servers.value.length ? <Shell /> : <Pair />}
    <Toasts />
  </>
)

followViewport()
startLanguage(() => render(<App />, document.getElementById('app')!))
keepAppOnDevice()
listenForInstallOffer()
startNotifications()
