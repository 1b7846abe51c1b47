import type { ScreenProps, Server } from '../server.ts'
import {
  AppWindow,
  Bell,
  ChevronRight,
  Download,
  ListChecks,
  LogOut,
  MonitorSmartphone,
  Plus,
  Smartphone,
} from 'lucide-preact'
import { useState } from 'preact/hooks'
import { count } from '../../../lib/display/format.ts'
import { redirect } from '../location.ts'
import { installPrompt } from '../offline/install.ts'
import { nameOf, servers } from '../servers.ts'
import { Screen } from '../ui/screen.tsx'
import { Confirm } from '../ui/sheet.tsx'
import { viewOf } from '../ui/store.ts'
import { toast } from '../ui/toasts.tsx'
import { Machines } from './machines.tsx'

const SECTIONS = [
  { path: '/settings/notifications', icon: Bell, label: 'Notifications', about: 'Be told when a session needs you' },
  { path: '/settings/phone', icon: Smartphone, label: 'Connect a phone', about: 'Pair another device with a QR code' },
  { path: '/settings/devices', icon: MonitorSmartphone, label: 'Devices', about: 'See what has access, and revoke it' },
  {
    path: '/settings/previews',
    icon: AppWindow,
    label: 'Previews',
    about: 'Open a session’s dev server on any device',
  },
  { path: '/manage', icon: ListChecks, label: 'Manage sessions', about: 'Archive, delete, and see disk use' },
]

const SectionLink = ({ server, path, icon: Icon, label, about }: (typeof SECTIONS)[number] & { server: Server }) => (
  <a class="row" href={server.link(path)}>
    <Icon />
    <span class="row-text">
      {label}
      <small>{about}</small>
    </span>
    <ChevronRight />
  </a>
)

export default function Settings({ server }: ScreenProps) {
  const [unpairing, setUnpairing] = useState(false)
  const install = installPrompt.value
  const info = server.info.value
  const { unsent } = viewOf(server.client)
  const from = servers.value.length > 1 ? `from ${nameOf(server)}` : 'this device'

  async function unpair() {
    const told = await server.client.unpair()
    redirect('#/')
    if (told) return
    toast({ text: 'The server could not be told. Revoke this device from another one.', sticky: true })
  }
  return (
    <Screen title="Settings" subtitle={info && `${info.machine} · Holdfast ${info.version}`}>
      <Machines server={server} path="/settings">
        <SectionLink
          server={server}
          path="/settings/add"
          icon={Plus}
          label="Add a server"
          about="Put another machine in the same list"
        />
      </Machines>
      <div class="group">
        {SECTIONS.map((section) => (
          <SectionLink key={section.path} server={server} {...section} />
        ))}
      </div>
      <div class="group">
        {install && (
          <button class="row" onClick={install}>
            <Download /> Install the app
          </button>
        )}
        <button class="row danger" onClick={() => setUnpairing(true)}>
          <LogOut /> Unpair {from}
        </button>
      </div>
      {!isSecureContext && (
        <p class="callout warning">
          This address is plain HTTP. Others on the network can read the traffic, and the app cannot open offline.
        </p>
      )}
      {unpairing && (
        <Confirm title={`Unpair ${from}?`} verb="Unpair" action={unpair} onClose={() => setUnpairing(false)}>
          This device’s copy of its sessions is erased{unsent > 0 && `, with ${count(unsent, 'unsent message')}`}. The
          sessions themselves stay on the server.
        </Confirm>
      )}
    </Screen>
  )
}
