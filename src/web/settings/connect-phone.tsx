import { CircleCheck, TimerOff } from 'lucide-preact'
import { useState } from 'preact/hooks'
import type { Addresses, Client } from '../../client/index.ts'
import type { ScreenProps } from '../server.ts'
import { Link } from '../text/links.tsx'
import { useLoad, useNow } from '../ui/async.ts'
import { CopyButton } from '../ui/buttons.tsx'
import { Screen } from '../ui/screen.tsx'
import { Empty, Progress } from '../ui/states.tsx'
import { viewOf } from '../ui/store.ts'
import { AddressGuide, command, type AddressOption } from './address-guide.tsx'
import { encode } from 'uqr'

const addressOptions = ({ port, lanOpen, lanUrls }: Addresses): AddressOption[] => [
  {
    id: 'tailscale',
    label: 'Tailscale (recommended)',
    description: 'Private, encrypted, and works away from home',
    example: 'https://laptop.tailnet.ts.net',
    steps: [
      <>
        Install <Link href="https://tailscale.com/download">Tailscale</Link> on this computer and on the phone, with one
        account.
      </>,
      <>Share Holdfast with your own devices: {command(`tailscale serve --bg ${port}`)}</>,
      'Enter the address that it prints.',
    ],
  },
  {
    id: 'proxy',
    label: 'Your own proxy',
    description: 'nginx, Caddy or a tunnel, with HTTPS',
    example: 'https://example.com/holdfast',
    steps: [
      <>
        Forward an HTTPS address, with its WebSockets, to <code>http://127.0.0.1:{port}</code>. A sub-path is fine.
      </>,
      'Enter that address.',
    ],
  },
  {
    id: 'lan',
    label: 'This network only',
    description: 'Not encrypted. No installing, offline use or notifications',
    example: lanUrls[0] ?? `http://192.168.1.20:${port}`,
    steps: [
      'Put the phone on the same network as this computer. Do this only on a network that you trust.',
      !lanOpen && <>Start Holdfast again, open to that network: {command('holdfast serve --host 0.0.0.0')}</>,
      `Enter this computer’s address${lanUrls.length ? `: ${lanUrls.join(' or ')}` : '.'}`,
    ],
  },
]

function QrCode({ text }: { text: string }) {
  const { data, size } = encode(text, { border: 3, ecc: 'M' })
  const squares = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : '')))
  return (
    <svg class="qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label="QR code of the pairing link">
      <path d={squares.join('')} />
    </svg>
  )
}

function Invitation({ client, address }: { client: Client; address: string }) {
  const made = useLoad(
    async () => ({ known: client.view.addedDevices.length, ...(await client.createPairingCode()) }),
    [],
  )
  const { addedDevices } = viewOf(client)
  const now = useNow(1000)
  if (!made.value || made.error) return <Progress of={made} />

  const { code, phoneLink, expiresAt, known } = made.value
  const joined = addedDevices[known]
  if (joined || now > expiresAt) {
    return (
      <Empty
        icon={joined ? CircleCheck : TimerOff}
        title={joined ? `“${joined.name}” is connected` : 'The code has expired'}
      >
        <button class="button" onClick={made.reload}>
          {joined ? 'Connect another' : 'Get a new code'}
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
          Works once, until {new Date(expiresAt).toLocaleTimeString(undefined, { timeStyle: 'short' })}
          {phoneLink && <CopyButton text={phoneLink} label="Copy the link" />}
        </small>
      </div>
      <ol class="steps">
        <li>
          Scan this with the phone’s camera, or open <strong>{address}</strong> there and type the code.
        </li>
        <li>Add Holdfast to the home screen. On an iPhone, type the code in the app that this installs.</li>
      </ol>
    </>
  )
}

export default function ConnectPhone({ server }: ScreenProps) {
  const { client } = server
  const addresses = useLoad(client.addresses, [])
  const [changing, setChanging] = useState(false)
  const address = addresses.value?.phoneUrl

  async function save(url: string) {
    await client.setPublicUrl(url)
    const { phoneUrl } = await client.addresses()
    if (!phoneUrl) throw new Error('That address works only on this computer. Enter one that a phone can reach.')
    setChanging(false)
    addresses.reload()
  }
  return (
    <Screen title="Connect a phone" back={server.link('/settings')}>
      <Progress of={addresses} />
      {address && !changing ? (
        <>
          <Invitation key={address} client={client} address={address} />
          {address.startsWith('http:') && (
            <p class="callout warning">
              This address is plain HTTP. Others on the network can read the traffic, and the app cannot be installed or
              open offline.
            </p>
          )}
          <button class="button" onClick={() => setChanging(true)}>
            Use another address
          </button>
        </>
      ) : (
        addresses.value && (
          <>
            {!address && (
              <p>So far, only this computer can reach Holdfast. Give it an address that your phone can reach too.</p>
            )}
            <AddressGuide
              legend="How should the phone connect?"
              options={addressOptions(addresses.value)}
              current={addresses.value.publicUrl}
              save={save}
            />
          </>
        )
      )}
    </Screen>
  )
}
