import { sentences } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { ScreenProps, Server } from '../server.ts'
import {
  AppWindow,
  Bell,
  ChevronRight,
  Coins,
  Download,
  Languages,
  ListChecks,
  LogOut,
  MonitorSmartphone,
  Plus,
  Smartphone,
} from 'lucide-preact'
import { useState } from 'preact/hooks'
import { LANGUAGES } from '../../../lib/i18n/languages.ts'
import { language } from '../language/start.ts'
import { redirect } from '../location.ts'
import { installPrompt } from '../offline/install.ts'
import { nameOf, servers } from '../servers.ts'
import { Screen } from '../ui/screen.tsx'
import { Confirm } from '../ui/sheet.tsx'
import { viewOf } from '../ui/store.ts'
import { toast } from '../ui/toasts.tsx'
import { Machines } from './machines.tsx'

const sections = () => [
  {
    path: '/settings/notifications',
    icon: Bell,
    label: t('Notifications'),
    about: t('Be told when a session needs you'),
  },
  {
    path: '/settings/phone',
    icon: Smartphone,
    label: t('Connect a phone'),
    about: t('Pair another device with a QR code'),
  },
  {
    path: '/settings/devices',
    icon: MonitorSmartphone,
    label: t('Devices'),
    about: t('See what has access, and revoke it'),
  },
  {
    path: '/settings/previews',
    icon: AppWindow,
    label: t('Previews'),
    about: t('Open a session’s dev server on any device'),
  },
  { path: '/costs', icon: Coins, label: t('Costs'), about: t('What the agents spent, by day and repository') },
  { path: '/settings/language', icon: Languages, label: t('Language'), about: LANGUAGES[language] },
  { path: '/manage', icon: ListChecks, label: t('Manage sessions'), about: t('Archive, delete, and see disk use') },
]

const SectionLink = ({
  server,
  path,
  icon: Icon,
  label,
  about,
}: ReturnType<typeof sections>[number] & { server: Server }) => (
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
  const machine = servers.value.length > 1 ? nameOf(server) : undefined

  async function unpair() {
    const told = await server.client.unpair()
    redirect('#/')
    if (told) return
    toast({ text: t('The server could not be told. Revoke this device from another one.'), sticky: true })
  }
  return (
    <Screen title={t('Settings')} subtitle={info && `${info.machine} · Holdfast ${info.version}`}>
      <Machines server={server} path="/settings">
        <SectionLink
          server={server}
          path="/settings/add"
          icon={Plus}
          label={t('Add a server')}
          about={t('Put another machine in the same list')}
        />
      </Machines>
      <div class="group">
        {sections().map((section) => (
          <SectionLink key={section.path} server={server} {...section} />
        ))}
      </div>
      <div class="group">
        {install && (
          <button class="row" onClick={install}>
            <Download /> {t('Install the app')}
          </button>
        )}
        <button class="row danger" onClick={() => setUnpairing(true)}>
          <LogOut /> {machine ? t('Unpair from {machine}', { machine }) : t('Unpair this device')}
        </button>
      </div>
      {!isSecureContext && (
        <p class="callout warning">
          {t(
            'This address is plain HTTP. Others on the network can read the traffic, and the app cannot open offline.',
          )}
        </p>
      )}
      {unpairing && (
        <Confirm
          title={machine ? t('Unpair from {machine}?', { machine }) : t('Unpair this device?')}
          verb={t('Unpair')}
          action={unpair}
          onClose={() => setUnpairing(false)}
        >
          {sentences(
            unsent > 0
              ? t(
                  'This device’s copy of its sessions is erased, with {count, plural, one {# unsent message} other {# unsent messages}}.',
                  { count: unsent },
                )
              : t('This device’s copy of its sessions is erased.'),
            t('The sessions themselves stay on the server.'),
          )}
        </Confirm>
      )}
    </Screen>
  )
}
