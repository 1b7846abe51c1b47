import { CircleCheck, TimerOff } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { timeOfDay } from '../../../lib/display/format.ts'
import { intl, t } from '../../../lib/i18n/index.ts'
import { isOnlyLocal } from '../../../lib/local-address.ts'
import type { Addresses, Client, PublicUrlCheck } from '../../client/index.ts'
import type { ScreenProps } from '../server.ts'
import { Link } from '../text/links.tsx'
import { useLoad, useNow } from '../ui/async.ts'
import { CopyButton } from '../ui/buttons.tsx'
import { rich } from '../ui/rich.tsx'
import { Screen } from '../ui/screen.tsx'
import { Empty, Progress } from '../ui/states.tsx'
import { viewOf } from '../ui/store.ts'
import { AddressGuide, command, type AddressOption } from './address-guide.tsx'
import { encode } from 'uqr'

// untranslated: a command
const tailscaleServe = (port: number) => `tailscale serve --bg ${port}`
// untranslated: a command
const SERVE_ON_LAN = 'holdfast serve --host 0.0.0.0'

const addressOptions = ({ port, lanOpen, lanUrls }: Addresses): AddressOption[] => [
  {
    id: 'tailscale',
    label: t('Tailscale (recommended)'),
    description: t('Private, encrypted, and works away from home'),
    example: 'https://laptop.tailnet.ts.net',
    steps: [
      rich('Install <link>Tailscale</link> on this computer and on the phone, with one account.', {
        link: (text) => <Link href="https://tailscale.com/download">{text}</Link>,
      }),
      rich('Share Holdfast with your own devices: {command}', { command: command(tailscaleServe(port)) }),
      t('Enter the address that it prints.'),
    ],
  },
  {
    id: 'proxy',
    label: t('Your own proxy'),
    description: t('nginx, Caddy or a tunnel, with HTTPS'),
    example: 'https://example.com/holdfast',
    steps: [
      rich('Forward an HTTPS address, with its WebSockets, to <code>{url}</code>. A sub-path is fine.', {
        url: `http://127.0.0.1:${port}`,
      }),
      t('Enter that address.'),
    ],
  },
  {
    id: 'lan',
    label: t('This network only'),
    description: t('Not encrypted. No installing, offline use or notifications'),
    example: lanUrls[0] ?? `http://192.168.1.20:${port}`,
    steps: [
      t('Put the phone on the same network as this computer. Do this only on a network that you trust.'),
      !lanOpen &&
        rich('Start Holdfast again, open to that network: {command}', {
          command: command(SERVE_ON_LAN),
        }),
      lanUrls.length
        ? t('Enter this computer’s address: {urls}', {
            urls: intl(Intl.ListFormat, { type: 'disjunction' }).format(lanUrls),
          })
        : t('Enter this computer’s address.'),
    ],
  },
]

function QrCode({ text }: { text: string }) {
  const { data, size } = encode(text, { border: 3, ecc: 'M' })
  const squares = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : '')))
  return (
    <svg class="qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label={t('QR code of the pairing link')}>
      <path d={squares.join('')} />
    </svg>
  )
}

function Invitation({ client, address }: { client: Client; address: string }) {
  const made = useLoad(() => client.createPairingCode(), [])
  const { addedDevices } = viewOf(client)
  const now = useNow(1000)
  if (!made.value || made.error) return <Progress of={made} />

  const { code, phoneLink, expiresAt, deviceId } = made.value
  const joined = addedDevices.find(({ id }) => id === deviceId)
  if (joined || now > expiresAt) {
    return (
      <Empty
        icon={joined ? CircleCheck : TimerOff}
        title={joined ? t('“{name}” is connected', { name: joined.name }) : t('The code has expired')}
      >
        <button class="button" onClick={made.reload}>
          {joined ? t('Connect another') : t('Get a new code')}
        </button>
      </Empty>
    )
  }
  return (
    <>
      <div class="group invitation">
        {phoneLink && <QrCode text={phoneLink} />}
        <p class="pairing-code">{code}</p>
        <small class="session-line">
          {t('Works once, until {time}', { time: timeOfDay(expiresAt) })}
          {phoneLink && <CopyButton text={phoneLink} label={t('Copy the link')} />}
        </small>
      </div>
      <ol class="steps">
        <li>
          {rich('Scan this with the phone’s camera, or open <b>{address}</b> there and type the code.', { address })}
        </li>
        <li>{t('Add Holdfast to the home screen. On an iPhone, type the code in the app that this installs.')}</li>
      </ol>
    </>
  )
}

interface AddressFormProps {
  client: Client
  addresses: Addresses
  onSaved: (check: PublicUrlCheck) => void
}

/** Saves an address only once it is known to lead here, since it takes the place of the one that phones use. */
function AddressForm({ client, addresses, onSaved }: AddressFormProps) {
  /** The address that has asked for a password. No other is sent it. */
  const [guarded, setGuarded] = useState<string>()
  const [user, setUser] = useState('')
  const [password, setPassword] = useState('')

  async function save(url: string) {
    if (URL.canParse(url) && isOnlyLocal(url))
      throw new Error(t('That address works only on this computer. Enter one that a phone can reach.'))
    const login = url === guarded ? `${user}:${password}` : undefined
    if (!login) setGuarded(undefined)
    const check = await client.checkPublicUrl(url, login)
    if (!check.verified) {
      setGuarded(url)
      throw new Error(
        t('That address asks for a password. Enter it, to check where the address leads. It is not kept.'),
      )
    }
    await client.setPublicUrl(url, login)
    onSaved(check)
  }
  return (
    <>
      <p>
        {!addresses.phoneUrl
          ? t('So far, only this computer can reach Holdfast. Give it an address that your phone can reach too.')
          : addresses.publicUrl
            ? t('A new address replaces {url}. Devices that use that one must then be paired again.', {
                url: addresses.publicUrl,
              })
            : t('Give Holdfast an address that your phone can reach.')}
      </p>
      <AddressGuide
        legend={t('How should the phone connect?')}
        options={addressOptions(addresses)}
        current={addresses.publicUrl}
        save={save}
      >
        {guarded && (
          <>
            <label class="field">
              <span>{t('User name')}</span>
              <input
                class="input"
                autocomplete="username"
                autocapitalize="none"
                value={user}
                onInput={({ currentTarget }) => setUser(currentTarget.value)}
              />
            </label>
            <label class="field">
              <span>{t('Password')}</span>
              <input
                class="input"
                type="password"
                autocomplete="current-password"
                value={password}
                onInput={({ currentTarget }) => setPassword(currentTarget.value)}
              />
            </label>
          </>
        )}
      </AddressGuide>
    </>
  )
}

export default function ConnectPhone({ server }: ScreenProps) {
  const { client } = server
  const addresses = useLoad(client.addresses, [])
  const [changing, setChanging] = useState(false)
  const [check, setCheck] = useState<PublicUrlCheck>()
  const address = addresses.value?.phoneUrl

  function saved(passed: PublicUrlCheck) {
    setCheck(passed)
    setChanging(false)
    addresses.reload()
  }
  return (
    <Screen title={t('Connect a phone')} back={server.link('/settings')}>
      <Progress of={addresses} />
      {address && !changing ? (
        <>
          <Invitation key={address} client={client} address={address} />
          {address.startsWith('http:') && (
            <p class="callout warning">
              {t(
                'This address is plain HTTP. Others on the network can read the traffic, and the app cannot be installed or open offline.',
              )}
            </p>
          )}
          {check?.socketsNeedPassword && (
            <p class="callout warning">
              {rich(
                'Your proxy asks WebSockets for its password too, which an iPhone does not send. Exempt the paths that end in <code>/socket</code>: they need a token anyway.',
              )}
            </p>
          )}
          <button class="button" onClick={() => setChanging(true)}>
            {t('Use another address')}
          </button>
        </>
      ) : (
        addresses.value && <AddressForm client={client} addresses={addresses.value} onSaved={saved} />
      )}
    </Screen>
  )
}
