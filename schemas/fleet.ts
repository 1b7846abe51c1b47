import { Type, type Static } from '@sinclair/typebox'
import { named, optionalFlag, optionalText, time } from './shapes.ts'

const away = optionalFlag('It is out of reach')

export const FleetSummary = named('FleetSummary', {
  id: Type.String({ description: 'The same on every member. Servers that share it list the same sessions' }),
  members: Type.Array(Type.Object({ name: Type.String(), away }, { title: 'MemberSummary' })),
})
export type FleetSummary = Static<typeof FleetSummary>

export const Member = named('Member', {
  name: Type.String(),
  away,
  seenAt: time('When it last reported to the database'),
  version: Type.String(),
  publicUrl: optionalText('Its own address, which the shell and previews need'),
  sessions: Type.Integer({ description: 'How many of its sessions have a copy' }),
  behind: Type.Integer({ description: 'How many of its events had no copy yet, when it last reported' }),
  waiting: Type.Integer({ description: 'How many commands wait for it' }),
})
export type Member = Static<typeof Member>

export const FleetStatus = named('FleetStatus', {
  machine: Type.String({ description: 'The member that answers' }),
  problem: optionalText('Why it cannot use the database, in which case no members are listed'),
  members: Type.Array(Member),
})
export type FleetStatus = Static<typeof FleetStatus>

export const MemberParams = Type.Object({ name: Type.String({ maxLength: 200 }) })

export const MachineQuery = Type.Object({
  machine: Type.Optional(Type.String({ maxLength: 200, description: 'In a fleet, the member that is to answer' })),
})
export type MachineQuery = Static<typeof MachineQuery>

export const WaitingCommand = named('WaitingCommand', {
  id: Type.String(),
  type: Type.String({ description: "The command's `type`" }),
  by: Type.String({ description: 'The device that sent it' }),
  text: optionalText('The start of a message'),
  attachments: Type.Optional(Type.Integer({ description: 'How many a message has' })),
  at: Type.Optional(time('When a message is to be sent, if its machine is back by then')),
  settings: Type.Optional(Type.Record(Type.String(), Type.Unknown(), { description: 'The fields of a `configure`' })),
})
export type WaitingCommand = Static<typeof WaitingCommand>

export const WaitingQuery = Type.Object({
  session: Type.String({ pattern: '^[\\w-]{1,128}$' }),
  id: Type.String({ maxLength: 128, description: "The message's id" }),
})
export const WaitingMessage = named('WaitingMessage', {
  text: Type.String(),
  attachments: Type.Optional(
    Type.Array(
      Type.Object({ blob: Type.String(), name: Type.Optional(Type.String()) }, { title: 'WaitingAttachment' }),
      {
        description: "Each can be fetched as one of the session's blobs, also once the message is cancelled",
      },
    ),
  ),
})
export type WaitingMessage = Static<typeof WaitingMessage>
