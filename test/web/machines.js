import { join } from 'node:path'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import { button, go } from '../support/browser.js'
import { tempFolder } from '../support/folders.js'
import { startServer } from '../support/server.js'

/** A server whose machine has this name. */
export async function startMachine(t, name, options) {
  const data = join(tempFolder(), 'data')
  const storage = openStorage(data, { mayMigrate: false })
  await storage.keyValues('server').set('machine', name).finally(storage.close)
  return startServer(t, { data, ...options })
}

export async function enterServer(page, address, code) {
  await go(page, '/settings/add')
  await page.getByLabel('Address').fill(address)
  await page.getByLabel('Pairing code').fill(code)
  await button(page, 'Add server').click()
}

/** Pairs an open app with one more server. */
export async function addServer(page, server) {
  const { code } = await server.call('POST', '/v1/pairing-codes', { origin: page.url() })
  await enterServer(page, server.url, code)
  await page.waitForURL(/#\/$/)
}
