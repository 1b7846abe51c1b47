import { Type, type Static } from '@sinclair/typebox'
import { CheckpointProblem } from './checkpoints.ts'
import { named, oneOf, optionalCount, optionalFlag, optionalText } from './shapes.ts'

const Omitted = Type.Optional(
  oneOf(['binary', 'too_large', 'unavailable'], { description: 'Why no text or line counts are given' }),
)
const Path = Type.String({ minLength: 1, maxLength: 4096, description: "From the session's folder, with `/`" })
const size = (description: string) => Type.Optional(Type.Integer({ description }))

export const ChangedFile = named('ChangedFile', {
  path: Path,
  status: oneOf(['added', 'modified', 'deleted', 'renamed']),
  from: optionalText('Its path before it was renamed'),
  added: Type.Integer({ description: 'Lines' }),
  removed: Type.Integer({ description: 'Lines' }),
  bytes: size('Its size now'),
  bytesBefore: size('Its size at the start'),
  omitted: Omitted,
  generated: optionalFlag('A program seems to have written it, as with a lockfile'),
})
export type ChangedFile = Static<typeof ChangedFile>

export const UncomparedPath = named('UncomparedPath', {
  path: Type.String({ description: 'A folder stands for all that is in it' }),
  reason: Type.String({
    description:
      '`too_large`, `ignored`, `dependencies`, `repository`, `special`, `unreadable`, `own_file`, or `worktree` for one that the agent moved to',
  }),
})
export type UncomparedPath = Static<typeof UncomparedPath>

export const HunkLine = named('HunkLine', {
  kind: oneOf(['same', 'added', 'removed']),
  text: Type.String({ description: 'Without its line end' }),
  number: Type.Integer({ description: 'In the file as it is now; for a removed line, as it was' }),
  noNewline: optionalFlag('It ends the file, and has no line end'),
})
export type HunkLine = Static<typeof HunkLine>

export const Hunk = named('Hunk', {
  oldStart: Type.Integer(),
  newStart: Type.Integer(),
  heading: Type.String({ description: 'The line above it that seems to begin its section, if any' }),
  lines: Type.Array(HunkLine),
})
export type Hunk = Static<typeof Hunk>

export const FileDiff = named('FileDiff', {
  file: ChangedFile,
  hunks: Type.Array(Hunk),
  truncated: Type.Boolean({ description: 'The diff has more lines than are given' }),
  lineCount: optionalCount('How many lines the file has after the change'),
  text: optionalText('If asked for: the whole file after the change'),
})
export type FileDiff = Static<typeof FileDiff>

export const Changes = named('Changes', {
  files: Type.Array(ChangedFile, { description: 'By path' }),
  more: Type.Integer({ description: 'How many more paths may have changed, past the limit of the list' }),
  exact: Type.Boolean({
    description: 'False if the start was not recorded. The changes are then since the last commit before it',
  }),
  leftOut: Type.Optional(Type.Array(UncomparedPath, { description: 'What was not compared, and so may have changed' })),
  moreLeftOut: optionalCount('How many more were not compared, past the limit of that list'),
  merged: optionalCount('How many files are not listed because only commits from another branch changed them'),
  problem: Type.Optional(CheckpointProblem),
  base: optionalText('With `scope=base`: the branch'),
  diffs: Type.Optional(Type.Array(FileDiff, { description: 'With `diffsFrom`' })),
})
export type Changes = Static<typeof Changes>

export const FolderFile = named('FolderFile', {
  path: Path,
  bytes: Type.Integer(),
  text: optionalText('With `\\n` as its line end'),
  omitted: Omitted,
})
export type FolderFile = Static<typeof FolderFile>

export const FileQuery = Type.Object({ path: Path })

export const ChangesQuery = Type.Object({
  turn: optionalCount('What the turn that holds this position changed'),
  scope: Type.Optional(
    oneOf(['last_turn', 'uncommitted', 'base'], {
      description: 'The newest turn, what is not committed, or all since the base branch. Left out: the whole session',
    }),
  ),
})
export type ChangesQuery = Static<typeof ChangesQuery>

export const ChangeListQuery = Type.Object({
  ...ChangesQuery.properties,
  diffsFrom: optionalText('Also give the diffs of the files from this path on, as many as fit in one answer'),
})
export type ChangeListQuery = Static<typeof ChangeListQuery>

export const DiffQuery = Type.Object({
  path: Path,
  from: optionalText('For a renamed file: its `from`'),
  text: optionalFlag('Also give the whole file, for the lines around the hunks'),
  ...ChangesQuery.properties,
})
export type DiffQuery = Static<typeof DiffQuery>
