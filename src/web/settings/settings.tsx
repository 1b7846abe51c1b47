import { Archive, ChevronRight, Download, LogOut, MonitorSmartphone, Smartphone } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { installPrompt } from '../offline/install.ts'
import type { ScreenProps } from '../routes.tsx'
import { count } from '../ui/format.ts'
import { Screen } from '../ui/screen.tsx'
import { Confirm } from '../ui/sheet.tsx'
import { useCell } from '../ui/store.ts'
import { toast } from '../ui/toasts.tsx'

const SECTIONS = [
  { path: '/settings/phone', icon: Smartphone, label: 'Connect a phone', about: 'Pair another device with a QR code' },
  { path: '/settings/devices', icon: MonitorSmartphone, label: 'Devices', about: 'See what has access, and revoke it' },
  { path: '/archived', icon: Archive, label: 'Archived sessions', about: 'Off the list, with their history kept' },
]

export default function Settings({ server }: ScreenProps) {
  const [unpairing, setUnpairing] = useState(false)
  const install = useCell(installPrompt)
  const info = server.info.value
  const { unsent } = server.client.view

  async function unpair() {
    if (await server.client.unpair()) return
    toast({ text: 'The server could not be told. Revoke this device from another one.', sticky: true })
  }
  return (
    <Screen title="Settings" subtitle={info && `${info.machine} · Holdfast ${info.version}`}>
      <div class="group">
        {SECTIONS.map(({ path, icon: Icon, label, about }) => (
          <a key={path} class="row" href={server.link(path)}>
            <Icon />
            <span class="row-text">
              {label}
              <small>{about}</small>
            </span>
            <ChevronRight />
          </a>
        ))}
      </div>
      <div class="group">
        {install && (
          <button class="row" onClick={install}>
            <Download /> Install the app
          </button>
        )}
        <button class="row danger" onClick={() => setUnpairing(true)}>
          <LogOut /> Unpair this device
        </button>
      </div>
      {!isSecureContext && (
        <p class="callout warning">
          This address is plain HTTP. Others on the network can read the traffic, and the app cannot open offline.
        </p>
      )}
      {unpairing && (
        <Confirm title="Unpair this device?" verb="Unpair" action={unpair} onClose={() => setUnpairing(false)}>
          Its copy of your sessions is erased{unsent > 0 && `, with ${count(unsent, 'unsent message')}`}. The sessions
          themselves stay on the server.
        </Confirm>
      )}
    </Screen>
  )
}
