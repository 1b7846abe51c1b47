// The commands that give a device access: pair, and token create.
import type { PairingCode, Scope } from '../../schemas/access.ts'
import { askLocal } from './local-server.ts'
import { dataFolder, loadSettings, type Flags } from './settings.ts'
import { describePairing, VALIDITY } from './text/pairing.ts'

/** For when no server runs: the code works once one does, at the address that the settings give it. */
async function codeFromStorage(flags: Flags, origin?: string) {
  const { Address, createPairingCode } = await import('../../plugins/access/index.ts')
  const { isLocked, openStorage } = await import('../../plugins/transcript-storage/index.ts')
  const { data, host, port, publicUrl } = loadSettings(flags)
  const storage = openStorage(data, { mayMigrate: false })
  if (!isLocked(data)) console.error('No server is running for this data folder. Start one with `holdfast serve`.')
  return createPairingCode(storage, Object.assign(new Address(host, publicUrl), { port }), { origin }).finally(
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

export async function tokenCreate(name: string, { scope, ...flags }: Flags & { scope?: Scope }) {
  const { createToken } = await import('../../plugins/access/index.ts')
  const { openStorage } = await import('../../plugins/transcript-storage/index.ts')
  const storage = openStorage(dataFolder(flags), { mayMigrate: false })
  const { token } = await createToken(storage, name, { scope }).finally(storage.close)
  // In a fleet, this has the server pass the token on before it is used.
  await askLocal(dataFolder(flags), 'GET', '/v1/fleet').catch(() => {})
  console.log(token)
}
