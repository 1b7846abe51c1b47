import { render } from 'preact'
import { openEarly, SessionScreen } from './chat/session-screen.tsx'
import { startLanguage } from './language/start.ts'
import { hashPath } from './location.ts'
import { startNotifications } from './notifications/start.ts'
import { keepAppOnDevice, listenForInstallOffer } from './offline/install.ts'
import { followViewport } from './ui/viewport.ts'
import { route } from './routes.tsx'
import { serverAt, servers } from './servers.ts'
import { Shell } from './shell.tsx'
import { lazy } from './ui/lazy.tsx'
import { Toasts } from './ui/toasts.tsx'

const Pair = lazy(() => import('./settings/pair.tsx'))

const ViewerPage = lazy(() => import('./sharing/viewer-page.tsx'))

/** It stays in the address, since nothing else may keep it through a reload. */
const shareInAddress = () => /^#share=([^&]+)/.exec(location.hash)?.[1]
const share = shareInAddress()

const App = () => (
  <>
    {share ? <ViewerPage token={share} /> : servers.value.length ? <Shell /> : <Pair />}
    <Toasts />
  </>
)

// A browser opens one socket at a time. While a language loads, the list's would get ahead of the conversation's.
const { View, url, id } = route(hashPath.value)
const server = View === SessionScreen && serverAt(url)
const closeUnshown = server ? openEarly(server, id) : undefined

followViewport()
startLanguage(() => {
  render(<App />, document.getElementById('app')!)
  closeUnshown?.()
})
// A viewer's page installs nothing on the device, so a way to or from it starts afresh.
addEventListener('hashchange', () => shareInAddress() !== share && location.reload())
if (!share) {
  keepAppOnDevice()
  listenForInstallOffer()
  startNotifications()
}
