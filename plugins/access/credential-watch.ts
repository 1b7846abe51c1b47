import type { FastifyInstance } from 'fastify'
import { CLOSE_CODES } from '../../schemas/transport.ts'
import { credentialOf, type Credential, type Credentials, type CredentialSource } from './credentials.ts'
import { LastUse } from './last-use.ts'
import { hashToken, LOCAL_DEVICE_ID } from './tokens.ts'

/** The command line adds and revokes devices from another process, so they are polled. */
const POLL_MS = 2000

/** Looks tokens up, announces new devices, and closes the sockets of tokens that have ended. */
export async function watchCredentials(app: FastifyInstance): Promise<Credentials> {
  const { storage, sockets } = app
  const terminal = { id: LOCAL_DEVICE_ID, name: `Terminal on ${app.machine}`, createdAt: Date.now() }
  const local = credentialOf(terminal, hashToken(app.localToken))
  const sources: CredentialSource[] = [
    async (tokenHash) => {
      if (tokenHash === local.tokenHash) return local
      const device = await storage.devices.withToken(tokenHash)
      return device && credentialOf(device, tokenHash)
    },
  ]

  const lastUse = new LastUse(storage.devices)

  async function find(tokenHash: string) {
    for (const source of sources) {
      const credential = await source(tokenHash)
      if (credential) return credential
    }
    return undefined
  }

  let known = new Set((await storage.devices.list()).map(({ id }) => id))
  async function announceNewDevices() {
    const devices = await storage.devices.list()
    for (const device of devices) if (!known.has(device.id)) sockets.broadcast({ type: 'device_added', device })
    known = new Set(devices.map(({ id }) => id))
  }

  async function recheck() {
    const found = new Map<string, Credential | undefined>()
    for (const peer of sockets.peers) {
      const { tokenHash, scope, device } = peer.credential
      // Another member's local token is not known here.
      if (device.id === LOCAL_DEVICE_ID || !peer.open) continue
      // A token that cannot be looked up just now has not ended, and must not hold up the others.
      if (!found.has(tokenHash)) found.set(tokenHash, await find(tokenHash).catch(() => peer.credential))
      const credential = found.get(tokenHash)
      if (credential) lastUse.note((peer.credential = credential))
      else peer.close(CLOSE_CODES.revoked, scope === 'share' ? 'This link has ended' : 'This device was revoked')
    }
    await announceNewDevices()
  }

  const timer = setInterval(() => void recheck().catch((error: unknown) => app.log.error(error)), POLL_MS).unref()
  app.addHook('onClose', async () => {
    clearInterval(timer)
    await lastUse.saveAll()
  })
  return {
    sources,
    find,
    recheck,
    vouched: new WeakMap(),
    used: (credential) => lastUse.note(credential),
    devices: () => lastUse.list(),
  }
}
