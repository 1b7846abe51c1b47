import type { PairingCode } from '../../schemas/access.ts'
import { askLocal } from './local-server.ts'
import { dataFolder, loadSettings, type Flags } from './settings.ts'

const VALIDITY = 'works once, for ten minutes'

export async function describePairing({ code, link, phoneLink }: PairingCode) {
  const lines = [`Open:  ${link}`]
  if (phoneLink && phoneLink !== link) lines.push(`Phone: ${phoneLink}`)
  lines.push(`Code:  ${code}  (${VALIDITY})`, '')
  if (!phoneLink)
    return [...lines, 'A phone cannot reach this address. In the app, "Connect a phone" sets one up.'].join('\n')
  const { renderUnicodeCompact } = await import('uqr')
  return [...lines, renderUnicodeCompact(phoneLink, { border: 2 })].join('\n')
}

/** For when no server runs: the code works once one does, at the address that the settings give it. */
async function codeFromStorage(flags: Flags, origin?: string) {
  const { Address } = await import('../../plugins/access/address.ts')
  const { createPairingCode } = await import('../../plugins/access/pairing.ts')
  const { openStorage } = await import('../../plugins/transcript-storage/storage.ts')
  const { data, host, port, publicUrl } = loadSettings(flags)
  const storage = openStorage(data, { mayMigrate: false })
  console.error('No server is running for this data folder. Start one with `holdfast serve`.')
  return createPairingCode(storage, Object.assign(new Address(host, publicUrl), { port }), origin).finally(
    storage.close,
  )
}

export async function pair({ json, origin, ...flags }: Flags & { json?: boolean; origin?: string }) {
  const code =
    (await askLocal<PairingCode>(dataFolder(flags), 'POST', '/v1/pairing-codes', { origin })) ??
    (await codeFromStorage(flags, origin))
  if (json) return console.log(JSON.stringify(code))
  if (origin === undefined) return console.log(await describePairing(code))
  const address = (code.phoneLink ?? code.link).replace(/\/#.*/, '')
  console.log(`In the app at ${origin}, add a server.\nAddress: ${address}\nCode:    ${code.code}  (${VALIDITY})`)
}
