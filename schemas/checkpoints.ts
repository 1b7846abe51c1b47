import { Type, type Static } from '@sinclair/typebox'
import { named, oneOf, optionalFlag, optionalText } from './shapes.ts'

const count = (description: string) => Type.Optional(Type.Integer({ description }))

export const CheckpointProblem = Type.Object(
  { code: Type.String(), message: Type.String() },
  {
    title: 'CheckpointProblem',
    description: 'Why there is no checkpoint. `no_checkpoints` means that this folder has none; the rest are failures',
  },
)
export type CheckpointProblem = Static<typeof CheckpointProblem>

export const Checkpoint = Type.Object(
  {
    files: count('How many files changed'),
    added: count('Lines. Left out if there was too much to count'),
    removed: count('Lines'),
    before: optionalText('The id of a snapshot. Only the server can use it'),
    after: optionalText('The id of a snapshot'),
    uncertain: Type.Optional(
      Type.Union([Type.Boolean(), Type.Array(Type.String())], {
        description: 'Someone else may have made these changes, or all of them. A rewind treats them as conflicts',
      }),
    ),
    problem: Type.Optional(CheckpointProblem),
  },
  { title: 'Checkpoint', description: 'What a turn or a rewind changed in the folder, or else a `problem`' },
)
export type Checkpoint = Static<typeof Checkpoint>

export const SkippedFile = Type.Object(
  {
    path: Type.String(),
    reason: oneOf(['too_large', 'ignored', 'dependencies', 'repository', 'special', 'unreadable', 'own_file']),
  },
  { title: 'SkippedFile', description: 'It may have changed, but stays as it is, since no snapshot holds it' },
)
export type SkippedFile = Static<typeof SkippedFile>

export const HeadMoved = Type.Object(
  { from: Type.Optional(Type.String()), to: Type.Optional(Type.String()) },
  { title: 'HeadMoved', description: 'Another commit is checked out than at that time. A rewind leaves it so' },
)

export const RewindQuery = Type.Object({ to: Type.Integer({ minimum: 2 }) })

export const RewindPreview = named('RewindPreview', {
  to: Type.Integer({ description: 'Where it would go back to: a position inside a turn stands for its start' }),
  files: Type.Array(
    named('RewindFile', {
      path: Type.String(),
      action: oneOf(['restore', 'recreate', 'delete']),
      conflict: optionalFlag('Someone else changed it too, so the rewind needs `force`'),
    }),
  ),
  skipped: Type.Array(SkippedFile),
  headMoved: Type.Optional(HeadMoved),
  uncovered: count('How many of the turns have no checkpoint. Their changes stay'),
  problem: Type.Optional(CheckpointProblem),
})
export type RewindPreview = Static<typeof RewindPreview>
