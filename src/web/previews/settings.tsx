import { CircleCheck } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import { isLoopback } from '../../../schemas/transport.ts'
import type { Addresses, Client, PreviewSetup } from '../../client/index.ts'
import type { ScreenProps } from '../server.ts'
import { AddressGuide, command, type AddressOption } from '../settings/address-guide.tsx'
import { useLoad } from '../ui/async.ts'
import { rich } from '../ui/rich.tsx'
import { Screen } from '../ui/screen.tsx'
import { Empty, Progress } from '../ui/states.tsx'
import { localPage } from './link.tsx'
import { directUrl, openPreview } from './open.ts'

const USUAL_PORT = 4654

function addressOptions({ lanOpen }: Addresses, hostname: string, port: string) {
  const options: AddressOption[] = [
    {
      id: 'tailscale',
      label: 'Tailscale',
      description: t('The same name, with another port'),
      example: `https://${hostname.endsWith('.ts.net') ? hostname : 'laptop.tailnet.ts.net'}:8443`,
      steps: [
        rich('Share a second port with your own devices: {command}', {
          command: command(`tailscale serve --bg --https 8443 ${port}`),
        }),
        t('Enter the address that it prints.'),
      ],
    },
    {
      id: 'proxy',
      label: t('Your own proxy'),
      description: t('nginx, Caddy or a tunnel, with HTTPS'),
      example: 'https://preview.example.com',
      steps: [
        rich(
          'Forward a second host name or port, with its WebSockets, to <code>{url}</code>. Give it no sub-path and no password.',
          { url: `http://127.0.0.1:${port}` },
        ),
        t('Enter that address.'),
      ],
    },
  ]
  const direct: AddressOption = {
    id: 'direct',
    label: lanOpen ? t('This network only') : t('This computer only'),
    description: lanOpen ? t('Not encrypted') : t('A phone cannot open it'),
    example: `http://${hostname}:${port}`,
    steps: [t('Enter {url}.', { url: `http://${hostname}:${port}` })],
  }
  return lanOpen || isLoopback(hostname) ? [...options, direct] : options
}

interface GuideProps {
  client: Client
  /** Where this device finds the app. */
  appUrl: string
  addresses: Addresses
  current: PreviewSetup
  onSaved: () => void
}

function Guide({ client, appUrl, addresses, current, onSaved }: GuideProps) {
  const [port, setPort] = useState(`${current.port ?? USUAL_PORT}`)
  const { hostname, protocol } = new URL(addresses.phoneUrl ?? appUrl)
  return (
    <AddressGuide
      legend={t('How should previews connect?')}
      options={addressOptions(addresses, hostname, port)}
      suggested={hostname.endsWith('.ts.net') ? 'tailscale' : protocol === 'https:' ? 'proxy' : 'direct'}
      current={current.url}
      save={(url) => client.setPreviewUrl({ url, port: Number(port) }).then(onSaved)}
    >
      <label class="field">
        <span>{t('Local port that it leads to')}</span>
        <input
          class="input"
          type="number"
          required
          min={1}
          max={65_535}
          value={port}
          onInput={({ currentTarget }) => setPort(currentTarget.value)}
        />
      </label>
    </AddressGuide>
  )
}

/** The query names the preview that was asked for before there was an address. */
export default function PreviewSettings({ server, query }: ScreenProps) {
  const { client } = server
  const loaded = useLoad(() => Promise.all([client.addresses(), client.previewUrl()]), [])
  const [changing, setChanging] = useState(false)
  const [addresses, current] = loaded.value ?? []
  const id = query.get('session')
  const page = localPage(`localhost:${query.get('port')}${query.get('path')}`)
  const direct = page && directUrl(server, page)

  function saved() {
    setChanging(false)
    loaded.reload()
  }
  return (
    <Screen title={t('Previews')} back={server.link(id ? `/s/${id}` : '/settings')}>
      <Progress of={loaded} />
      {current?.url && current.port && !changing ? (
        <Empty icon={CircleCheck} title={t('Previews are set up')}>
          <p>
            {t('They open at {url}. A session shows a Preview button while its dev server runs.', { url: current.url })}
          </p>
          {id && page && (
            <button class="button primary" onClick={() => void openPreview(server, id, page)}>
              {t('Open the preview')}
            </button>
          )}
          <button class="button" onClick={() => setChanging(true)}>
            {t('Use another address')}
          </button>
        </Empty>
      ) : (
        addresses &&
        current && (
          <>
            <p>
              {t(
                'What an agent makes is kept apart from this app, so previews need a second address. You set it up once.',
              )}
            </p>
            {direct && (
              <a class="button" href={direct} target="_blank" rel="noopener noreferrer">
                {t('On this computer, open localhost:{port} directly', { port: page.port })}
              </a>
            )}
            <Guide client={client} appUrl={server.url} addresses={addresses} current={current} onSaved={saved} />
          </>
        )
      )}
    </Screen>
  )
}
