import { useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import { Client, HoldfastError, pair, type Paired } from '../../client/index.ts'
import { HOME, pairingCode, redirect } from '../location.ts'
import type { ScreenProps } from '../server.ts'
import { addServer, serverAt, servers } from '../servers.ts'
import { useAction } from '../ui/async.ts'
import { rich } from '../ui/rich.tsx'
import { Screen } from '../ui/screen.tsx'
import { command } from './address-guide.tsx'
import { PairForm } from './pair-form.tsx'

// untranslated: a command
const COMMAND = `holdfast pair --origin ${location.origin}`

// untranslated: an address
const EXAMPLE = 'https://home.tailnet.ts.net'

/** One spelling for each server, since all that the device keeps is filed under it. */
function serverUrl(typed: string) {
  const address = typed.includes('://') ? typed : `${location.protocol}//${typed}`
  if (!URL.canParse(address)) throw new Error(t('That is not an address. It looks like https://home.example.com.'))
  const { origin, pathname } = new URL(address)
  return origin + pathname.replace(/\/+$/, '')
}

/** A browser does not tell a page whether it was refused or nobody answered. */
function unanswered(url: string) {
  if (location.protocol === 'https:' && url.startsWith('http:'))
    return new Error(
      t('This app is on HTTPS, so the browser keeps it from {url}. Give that server an HTTPS address.', { url }),
    )
  return new Error(
    t('{url} is out of reach, or has not invited this app. Check the address, and run “{command}” there.', {
      url,
      command: COMMAND,
    }),
  )
}

/** The server's own advice is for its own app, whose codes do not work here. */
function explain(error: unknown, url: string) {
  const code = error instanceof HoldfastError && error.code
  if (code === 'unreachable') return unanswered(url)
  if (code === 'invalid_code')
    return new Error(
      t('That code is wrong, used or expired. For a new one, run “{command}” there.', { command: COMMAND }),
    )
  if (code === 'origin_not_allowed')
    return new Error(t('That code is for another app. For one that fits, run “{command}” there.', { command: COMMAND }))
  return error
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
  if (known) throw new Error(t('This device is already paired with that server, as {url}.', { url: known.url }))
}

export default function AddServer({ server, query }: ScreenProps) {
  const [address, setAddress] = useState(query.get('address') ?? '')
  const action = useAction()

  async function redeem(code: string, name: string) {
    const url = serverUrl(address.trim())
    if (serverAt(url)) throw new Error(t('This device is already paired with that server.'))
    const paired = await pair({ url, code, name }).catch((error: unknown) => {
      throw explain(error, url)
    })
    await refuseSecondAddress(url, paired)
    addServer(url, paired)
    redirect('#/')
  }
  return (
    <Screen title={t('Add a server')} back={server.link('/settings')}>
      <p class="muted">
        {t(
          'See another machine’s sessions in the same list. This device talks to each server directly, with a token for that server alone.',
        )}
      </p>
      <ol class="steps">
        <li>{rich('On the other machine, with Holdfast running: {command}', { command: command(COMMAND) })}</li>
        <li>{t('Enter the address and the code that it prints.')}</li>
      </ol>
      <PairForm verb={t('Add server')} code={address === HOME ? pairingCode.value : ''} action={action} redeem={redeem}>
        <label class="field">
          <span>{t('Address')}</span>
          <input
            class="input"
            required
            inputMode="url"
            autocapitalize="none"
            spellcheck={false}
            placeholder={EXAMPLE}
            value={address}
            onInput={({ currentTarget }) => setAddress(currentTarget.value)}
          />
        </label>
      </PairForm>
    </Screen>
  )
}
