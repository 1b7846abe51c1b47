import { Type, type Static } from '@sinclair/typebox'

export const DiskUse = Type.Object(
  {
    sessions: Type.Array(Type.Object({ id: Type.String(), bytes: Type.Integer() }, { title: 'SessionSize' }), {
      description: "Each session's transcript and blobs. Its worktree is not counted",
    }),
  },
  { title: 'DiskUse' },
)
export type DiskUse = Static<typeof DiskUse>
