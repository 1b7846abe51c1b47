// The one place where a token becomes a caller, and where what a caller may do is decided.
import type { Device, Scope } from '../../schemas/access.ts'
import { Refusal } from '../../lib/refusal.ts'

/** What a valid token stands for. It is plain data. */
export interface Credential {
  tokenHash: string
  scope: Scope | 'share'
  /** For a share, a stand-in that has the share's id. */
  device: Device
  /** The one session that a share reads. */
  sessionId?: string
}

/** Knows some tokens. It gives nothing for one that is revoked or expired. */
export type CredentialSource = (tokenHash: string) => Promise<Credential | undefined>

export const credentialOf = (device: Device, tokenHash: string): Credential => ({
  tokenHash,
  scope: device.scope ?? 'full',
  device,
})

/** Who may use a route, by what it declares as `config.needs`. */
export const ADMITTED = {
  full: ['full'],
  metrics: ['full', 'metrics'],
  read: ['full', 'read'],
  share: ['full', 'read', 'share'],
} satisfies Record<Credential['scope'], Credential['scope'][]>

const LIMITS: Record<string, string> = {
  read: 'This token can only read sessions. Make one that can do more with `holdfast token create NAME`.',
  metrics: 'This token can only read /metrics. Make one that can do more with `holdfast token create NAME`.',
  share: 'A shared link can only watch its own conversation.',
}

/** It is the same whatever was asked for, so it does not tell what exists. */
export const forbidden = ({ scope }: Credential) =>
  new Refusal(403, 'forbidden', LIMITS[scope] ?? 'This token cannot do that.')

/** `sessionId` is the session that the route is about, if any. */
export function checkAllowed(credential: Credential, needs: Credential['scope'] = 'full', sessionId?: string) {
  const admitted: string[] = ADMITTED[needs]
  if (!admitted.includes(credential.scope)) throw forbidden(credential)
  if (credential.scope === 'share' && (!sessionId || sessionId !== credential.sessionId)) throw forbidden(credential)
}

export interface Credentials {
  /** They are asked in order. Another plugin may add one. */
  readonly sources: CredentialSource[]
  find: CredentialSource
  /** Connections inside this process whose caller another member of the fleet has checked. They carry no token. */
  readonly vouched: WeakMap<object, Credential>
  /** Notes that a paired device is in use now. */
  used(credential: Credential): void
  /** The paired devices, with their last use up to date. */
  devices(): Promise<Device[]>
  /** Looks up every open socket's token again, and closes those that have ended. It also runs every two seconds. */
  recheck(): Promise<void>
}
