import type { NewSession } from '../../schemas/http.ts'
import type { RepositoryInfo } from '../../schemas/worktrees.ts'
import { openGit } from '../../lib/node/git.ts'
import { namesIn } from '../../lib/node/paths.ts'
import type { KeyValueStore } from '../transcript-storage/index.ts'
import { suggestSetup } from './lockfiles.ts'
import { commonFolder, gitOutput } from './record.ts'

const MAX_BRANCHES = 200

/** What was last chosen for a repository, by its git folder. */
export type RepositoryChoices = KeyValueStore<Pick<NewSession, 'base' | 'setup'>>

/** What a new worktree of this folder's repository can be given. */
export async function repositoryAt(
  folder: string,
  env: NodeJS.ProcessEnv,
  choices: RepositoryChoices,
): Promise<RepositoryInfo> {
  const git = await openGit(folder, env)
  const [all, current, top, last] = await Promise.all([
    import('./base.ts').then(({ listBranches }) => listBranches(git)),
    gitOutput(git, 'branch', '--show-current'),
    gitOutput(git, 'rev-parse', '--show-toplevel'),
    commonFolder(git).then((common) => choices.get(common)),
  ])
  const names = all.map(({ name }) => name)
  const base = [last?.base, current].find((name) => name && names.includes(name))
  return {
    branches: [...new Set(base ? [base, ...names] : names)].slice(0, MAX_BRANCHES),
    current: current || undefined,
    base,
    setup: last?.setup,
    suggestedSetup: suggestSetup(await namesIn(top)),
  }
}
