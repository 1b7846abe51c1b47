import { Type, type Static } from '@sinclair/typebox'
import { named, oneOf, optionalFlag } from './shapes.ts'

export const DiskUse = named('DiskUse', {
  sessions: Type.Array(named('SessionSize', { id: Type.String(), bytes: Type.Integer() }), {
    description: "Each session's transcript, blobs, agent's files and copies for review. Worktrees are in `other`",
  }),
  other: Type.Optional(
    Type.Array(
      named('OtherSize', {
        name: Type.String({ description: 'A file or folder in the data folder' }),
        bytes: Type.Integer(),
        partial: optionalFlag('It has too many files to count in time, so it takes more than this'),
      }),
      { description: 'Whatever is not counted for a session, the largest first' },
    ),
  ),
  total: Type.Optional(Type.Integer({ description: 'The sum of both lists' })),
})
export type DiskUse = Static<typeof DiskUse>

export const PendingWipe = Type.Object(
  {
    code: oneOf(['wiping', 'database_in_use', 'wipe_failed', 'storage_damaged', 'machine_away']),
    message: Type.String(),
  },
  {
    title: 'PendingWipe',
    description: 'The session is gone, but its text is still on disk. Unless there is damage, it is wiped by itself',
  },
)
export type PendingWipe = Static<typeof PendingWipe>
