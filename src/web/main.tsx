import { render } from 'preact'
import { App } from './app.tsx'
import { listenForInstallOffer } from './offline/install.ts'
import { keepAppOnDevice } from './offline/updates.ts'
import { followViewport } from './ui/viewport.ts'

followViewport()
render(<App url={new URL('.', location.href).href.replace(/\/$/, '')} />, document.getElementById('app')!)
keepAppOnDevice()
listenForInstallOffer()
