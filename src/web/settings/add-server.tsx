import { useState } from 'preact/hooks'
import { Client, HoldfastError, pair, type Paired } from '../../client/index.ts'
import { HOME, pairingCode, redirect } from '../location.ts'
import type { ScreenProps } from '../server.ts'
import { addServer, serverAt, servers } from '../servers.ts'
import { Code } from '../text/code.tsx'
import { useAction } from '../ui/async.ts'
import { Screen } from '../ui/screen.tsx'
import { PairForm } from './pair-form.tsx'

const COMMAND = `holdfast pair --origin ${location.origin}`

/** One spelling for each server, since all that the device keeps is filed under it. */
function serverUrl(typed: string) {
  const address = typed.includes('://') ? typed : `${location.protocol}//${typed}`
  if (!URL.canParse(address)) throw new Error('That is not an address. It looks like https://home.example.com.')
  const { origin, pathname } = new URL(address)
  return origin + pathname.replace(/\/+$/, '')
}

/** A browser does not tell a page whether it was refused or nobody answered. */
function unanswered(url: string) {
  if (location.protocol === 'https:' && url.startsWith('http:'))
    return new Error(`This app is on HTTPS, so the browser keeps it from ${url}. Give that server an HTTPS address.`)
  return new Error(
    `${url} is out of reach, or has not invited this app. Check the address, and run “${COMMAND}” there.`,
  )
}

/** One server can have several addresses. Paired by two, it would list its sessions and notify twice. */
async function refuseSecondAddress(url: string, { token }: Paired) {
  const client = new Client({ url, token })
  // The code is spent, so a link that drops now must not lose the token.
  const { devices } = await client.devices().catch(() => ({ devices: [] }))
  // A fleet's members know each other's devices, so there the name tells them apart.
  const { machine, fleet } = (await client.server().catch(() => undefined)) ?? {}
  const known = servers.value.find(
    ({ device, info }) => devices.some(({ id }) => id === device.id) && (!fleet || info.value?.machine === machine),
  )
  if (known) await client.unpair()
  await client.close()
  if (known) throw new Error(`This device is already paired with that server, as ${known.url}.`)
}

export default function AddServer({ server, query }: ScreenProps) {
  const [address, setAddress] = useState(query.get('address') ?? '')
  const action = useAction()

  async function redeem(code: string, name: string) {
    const url = serverUrl(address.trim())
    if (serverAt(url)) throw new Error('This device is already paired with that server.')
    const paired = await pair({ url, code, name }).catch((error: unknown) => {
      throw error instanceof HoldfastError && error.code === 'unreachable' ? unanswered(url) : error
    })
    await refuseSecondAddress(url, paired)
    addServer(url, paired)
    redirect('#/')
  }
  return (
    <Screen title="Add a server" back={server.link('/settings')}>
      <p class="muted">
        See another machine’s sessions in the same list. This device talks to each server directly, with a token for
        that server alone.
      </p>
      <ol class="steps">
        <li>
          On the other machine, with Holdfast running: <Code code={COMMAND} title="In a terminal" wrap />
        </li>
        <li>Enter the address and the code that it prints.</li>
      </ol>
      <PairForm verb="Add server" code={address === HOME ? pairingCode.value : ''} action={action} redeem={redeem}>
        <label class="field">
          <span>Address</span>
          <input
            class="input"
            required
            inputMode="url"
            autocapitalize="none"
            spellcheck={false}
            placeholder="https://home.tailnet.ts.net"
            value={address}
            onInput={({ currentTarget }) => setAddress(currentTarget.value)}
          />
        </label>
      </PairForm>
    </Screen>
  )
}
