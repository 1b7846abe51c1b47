import { Type, type Static } from '@sinclair/typebox'
import { optionalText, time } from './shapes.ts'

export const Device = Type.Object(
  {
    id: Type.String(),
    name: Type.String(),
    createdAt: time('When it got its token'),
    origin: optionalText("The origin of another server's app, from which it may call"),
  },
  { title: 'Device' },
)
export type Device = Static<typeof Device>

export const DeviceList = Type.Object(
  { devices: Type.Array(Device), current: Type.String({ description: 'The id of the device that asks' }) },
  { title: 'DeviceList' },
)
export type DeviceList = Static<typeof DeviceList>

export const DeviceName = Type.String({ minLength: 1, maxLength: 64 })

export const NewPairingCode = Type.Object(
  {
    origin: Type.Optional(
      Type.String({ maxLength: 2048, description: "For the app of another server: that app's address" }),
    ),
  },
  { title: 'NewPairingCode' },
)
export type NewPairingCode = Static<typeof NewPairingCode>

export const PairingCode = Type.Object(
  {
    code: Type.String({ description: 'To type. Case, spaces and dashes do not matter' }),
    link: Type.String({ description: 'Opens the app, with `#pair=CODE`' }),
    phoneLink: optionalText('The link again, only if another device can reach it'),
    expiresAt: time('When it stops working'),
  },
  { title: 'PairingCode' },
)
export type PairingCode = Static<typeof PairingCode>

export const PairRequest = Type.Object(
  { code: Type.String({ maxLength: 64 }), name: DeviceName },
  { title: 'PairRequest' },
)
export type PairRequest = Static<typeof PairRequest>

export const Paired = Type.Object({ token: Type.String(), device: Device }, { title: 'Paired' })
export type Paired = Static<typeof Paired>
