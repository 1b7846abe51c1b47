import { Address } from '#plugins/access/address.js'
import { createPairingCode } from '#plugins/access/pairing.js'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'

const newCode = async (server) => (await server.call('POST', '/v1/pairing-codes', {})).code
const pair = async (server, code) => (await server.request('POST', '/v1/pair', { code, name: 'Phone' })).status

export const PAIRING = {
  async "A code's life"(t, limit, server) {
    const storage = openStorage(server.data, { mayMigrate: false })
    t.teardown(storage.close)
    async function madeAgo(ms) {
      const then = Date.now() - ms
      const { restore } = t.capture(Date, 'now', () => then)
      return createPairingCode(storage, new Address('127.0.0.1')).finally(restore)
    }
    const old = await madeAgo(limit)
    t.equal(await pair(server, old.code), 403)
    t.equal(await pair(server, (await madeAgo(limit - 30_000)).code), 201)
  },
  async 'Wrong tries that a code survives'(t, limit, server) {
    for (const tries of [limit, limit + 1]) {
      const code = await newCode(server)
      for (let n = 0; n < tries; n++) await pair(server, '0000-0000')
      t.equal(await pair(server, code), tries > limit ? 403 : 201)
    }
  },
  async 'Live codes'(t, limit, server) {
    const codes = []
    for (let n = 0; n <= limit; n++) codes.push(await newCode(server))
    t.same([await pair(server, codes[0]), await pair(server, codes[1])], [403, 201])
  },
}
