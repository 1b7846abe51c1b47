import { createHash, randomBytes, randomUUID } from 'node:crypto'
import type { Device, Paired } from '../../schemas/access.ts'
import { Refusal } from '../../lib/refusal.ts'
import { oneLine } from '../../lib/text.ts'
import type { Storage } from '../transcript-storage/index.ts'

/** The command line on the server's own machine, which is not paired. */
export const LOCAL_DEVICE_ID = 'local'

export const hashToken = (secret: string) => createHash('sha256').update(secret).digest('hex')

/** Only characters that a WebSocket subprotocol may have. */
export const newToken = () => `hf_${randomBytes(32).toString('base64url')}`

export function deviceName(text: string) {
  const name = oneLine(text, 64)
  if (!name) throw new Refusal(400, 'invalid_request', 'A device needs a name, such as "Phone".')
  return name
}

/** The name, with a number if another device has it. Browsers of one kind all suggest the same. */
export function unusedName(name: string, devices: Device[]) {
  const taken = new Set(devices.map((device) => device.name))
  let unused = name
  for (let number = 2; taken.has(unused); number++) unused = `${oneLine(name, 58)} ${number}`
  return unused
}

export async function createToken(
  storage: Storage,
  name: string,
  limits: Pick<Device, 'origin' | 'scope'> = {},
  id: string = randomUUID(),
): Promise<Paired> {
  const token = newToken()
  const device = { id, name: deviceName(name), createdAt: Date.now(), ...limits }
  await storage.devices.add(device, hashToken(token))
  return { token, device }
}
