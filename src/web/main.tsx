import { render } from 'preact'
import { App } from './app.tsx'
import { startNotifications } from './notifications/start.ts'
import { listenForInstallOffer } from './offline/install.ts'
import { keepAppOnDevice } from './offline/updates.ts'
import { followViewport } from './ui/viewport.ts'

followViewport()
render(<App />, document.getElementById('app')!)
keepAppOnDevice()
listenForInstallOffer()
startNotifications()
