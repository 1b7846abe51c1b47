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

export const Worktree = Type.Object(
  {
    path: Type.String(),
    branch: Type.String(),
    uncommitted: Type.Boolean({ description: 'It has changes or files that are in no commit' }),
    unmerged: Type.Integer({ description: 'How many of its commits are on no other branch' }),
  },
  { title: 'Worktree', description: 'Deleting its session removes it only if it has nothing uncommitted or unmerged' },
)
export type Worktree = Static<typeof Worktree>
