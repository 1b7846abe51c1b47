import { Type, type Static } from '@sinclair/typebox'
import { named, oneOf, optionalText, time } from './shapes.ts'

export const Scope = oneOf(['full', 'read', 'metrics'], {
  description: 'What a token may do: everything, read sessions, or read /metrics. Without one, it is `full`',
})
export type Scope = Static<typeof Scope>

export const Device = named('Device', {
  id: Type.String(),
  name: Type.String(),
  createdAt: time('When it got its token'),
  origin: optionalText("The origin of another server's app, from which it may call"),
  scope: Type.Optional(Scope),
  lastUsedAt: Type.Optional(time('When it last made a request or had a socket open, to within a minute')),
})
export type Device = Static<typeof Device>

export const DeviceList = named('DeviceList', {
  devices: Type.Array(Device),
  current: Type.String({ description: 'The id of the device that asks' }),
})
export type DeviceList = Static<typeof DeviceList>

export const DeviceName = Type.String({ minLength: 1, maxLength: 64 })

export const DeviceRename = named('DeviceRename', { name: DeviceName })

export const NewPairingCode = named('NewPairingCode', {
  origin: Type.Optional(
    Type.String({ maxLength: 2048, description: "For the app of another server: that app's address" }),
  ),
})
export type NewPairingCode = Static<typeof NewPairingCode>

export const PairingCode = named('PairingCode', {
  code: Type.String({ description: 'To type. Case, spaces and dashes do not matter' }),
  link: Type.String({ description: 'Opens the app, with `#pair=CODE`' }),
  phoneLink: optionalText('The link again, only if another device can reach it'),
  expiresAt: time('When it stops working'),
  deviceId: optionalText('The id that the device gets when it redeems this code'),
})
export type PairingCode = Static<typeof PairingCode>

export const PairRequest = named('PairRequest', {
  code: Type.String({ maxLength: 2200, description: 'The code, or the whole link' }),
  name: DeviceName,
})
export type PairRequest = Static<typeof PairRequest>

export const Paired = named('Paired', { token: Type.String(), device: Device })
export type Paired = Static<typeof Paired>
