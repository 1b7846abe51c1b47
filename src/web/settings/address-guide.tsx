import type { ComponentChild } from 'preact'
import { useState } from 'preact/hooks'
import type { Addresses, Choice, Client } from '../../client/index.ts'
import { Code } from '../text/code.tsx'
import { Link } from '../text/markdown.tsx'
import { useAction } from '../ui/async.ts'
import { Choices } from '../ui/choices.tsx'
import { Failure } from '../ui/states.tsx'

interface AddressOption extends Choice {
  example: (addresses: Addresses) => string
  steps: (addresses: Addresses) => ComponentChild[]
}

const command = (code: string) => <Code code={code} title="In a terminal" wrap />

const ADDRESS_OPTIONS: AddressOption[] = [
  {
    id: 'tailscale',
    label: 'Tailscale (recommended)',
    description: 'Private, encrypted, and works away from home',
    example: () => 'https://laptop.tailnet.ts.net',
    steps: ({ port }) => [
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
    example: () => 'https://example.com/holdfast',
    steps: ({ port }) => [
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
    example: ({ lanUrls, port }) => lanUrls[0] ?? `http://192.168.1.20:${port}`,
    steps: ({ lanOpen, lanUrls }) => [
      'Put the phone on the same network as this computer. Do this only on a network that you trust.',
      !lanOpen && <>Start Holdfast again, open to that network: {command('holdfast serve --host 0.0.0.0')}</>,
      `Enter this computer’s address${lanUrls.length ? `: ${lanUrls.join(' or ')}` : '.'}`,
    ],
  },
]

/** Walks through getting an address that a phone can reach. The server checks it before it is saved. */
export function AddressGuide({
  client,
  addresses,
  onSaved,
}: {
  client: Client
  addresses: Addresses
  onSaved: () => void
}) {
  const [chosen, choose] = useState('tailscale')
  const [url, setUrl] = useState(addresses.publicUrl ?? '')
  const saving = useAction()
  const way = ADDRESS_OPTIONS.find(({ id }) => id === chosen)!

  async function save() {
    const typed = url.trim()
    const scheme = typed.includes('://') ? '' : chosen === 'lan' ? 'http://' : 'https://'
    await client.setPublicUrl(scheme + typed)
    const { phoneUrl } = await client.addresses()
    if (!phoneUrl) throw new Error('That address works only on this computer. Enter one that a phone can reach.')
    onSaved()
  }
  return (
    <>
      {!addresses.phoneUrl && (
        <p>So far, only this computer can reach Holdfast. Give it an address that your phone can reach too.</p>
      )}
      <Choices legend="How should the phone connect?" choices={ADDRESS_OPTIONS} chosen={[chosen]} onPick={choose} />
      <ol class="steps">{way.steps(addresses).map((step) => step && <li>{step}</li>)}</ol>
      <form class="stack" onSubmit={saving.submit(save)}>
        <input
          class="input"
          aria-label="Address"
          required
          inputMode="url"
          autocapitalize="none"
          spellcheck={false}
          placeholder={way.example(addresses)}
          value={url}
          onInput={({ currentTarget }) => setUrl(currentTarget.value)}
        />
        <Failure message={saving.error} />
        <button class="button primary" disabled={saving.busy}>
          {saving.busy ? 'Checking…' : 'Check and save'}
        </button>
      </form>
    </>
  )
}
