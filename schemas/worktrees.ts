import { Type, type Static } from '@sinclair/typebox'
import { MachineQuery } from './fleet.ts'
import { named, optionalFlag, optionalText } from './shapes.ts'

const texts = (description: string) => Type.Array(Type.String(), { description })

export const Worktree = Type.Object(
  {
    path: Type.String(),
    branch: Type.String({ description: 'The branch that it is on, or `(detached at COMMIT)`' }),
    uncommitted: Type.Boolean({ description: 'It has changes or files that are in no commit, ignored ones too' }),
    unmerged: Type.Integer({ description: 'How many commits only its own branch or its detached HEAD has' }),
    name: optionalText('What to remove it by'),
    ownBranch: optionalText('The branch that was made for it, if that goes when it is removed. No other does'),
    detached: optionalFlag('It is on no branch'),
    files: Type.Optional(texts('The first 100 uncommitted paths. One that ends in `/` is a whole folder')),
    moreFiles: Type.Optional(Type.Integer({ description: 'How many more there are' })),
    commits: Type.Optional(texts('The newest 20 unmerged commits, each as its short id and subject')),
    caches: Type.Optional(
      texts(
        'Paths that do not keep it: caches such as `node_modules/`, and untouched copies and products of its set-up',
      ),
    ),
    sessions: Type.Optional(texts('The ids of the sessions that work in it')),
    locked: optionalFlag('`git worktree lock` keeps it'),
    problem: optionalText('Why git cannot read it. All that it holds then counts as uncommitted'),
    fingerprint: optionalText('Stands for the work that is named here. Give it as `discard` to remove that work'),
  },
  {
    title: 'Worktree',
    description: 'It goes with its session, unless it has uncommitted or unmerged work, is locked or is in use',
  },
)
export type Worktree = Static<typeof Worktree>

export const WorktreeList = named('WorktreeList', { worktrees: Type.Array(Worktree) })
export type WorktreeList = Static<typeof WorktreeList>

export const WorktreeParams = Type.Object({ name: Type.String() })
export const RemoveWorktreeQuery = Type.Object({
  ...MachineQuery.properties,
  discard: optionalText('Its `fingerprint`, once the user has seen its work and agreed to lose it'),
})

export const CheckoutProgress = named('CheckoutProgress', {
  running: Type.Boolean({ description: 'A worktree is being made for this request' }),
  done: Type.Optional(Type.Integer({ description: 'Files written so far, once git has said' })),
  total: Type.Optional(Type.Integer()),
})
export type CheckoutProgress = Static<typeof CheckoutProgress>

export const RepositoryQuery = Type.Object({
  ...MachineQuery.properties,
  path: Type.String({ maxLength: 4096, description: 'Any folder of the repository' }),
})

export const RepositoryInfo = named('RepositoryInfo', {
  branches: texts("What a worktree can start from, the remotes' too, by plain name: the 200 with the newest commits"),
  current: optionalText('The branch that the folder is on'),
  base: optionalText('The base to offer: the one last chosen, or else `current`'),
  setup: optionalText('The remembered set-up command. Empty if the user chose to have none'),
  suggestedSetup: optionalText('A set-up command that fits its lockfiles. It runs only if it is sent as `setup`'),
})
export type RepositoryInfo = Static<typeof RepositoryInfo>
