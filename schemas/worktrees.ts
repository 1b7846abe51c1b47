import { Type, type Static } from '@sinclair/typebox'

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
