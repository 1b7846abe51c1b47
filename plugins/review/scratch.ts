import { mkdir, mkdtemp, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { openGit, type Git } from '../../lib/node/git.ts'

export interface Scratch {
  folder: string
  /** The environment in which git is looked up and run. */
  env: NodeJS.ProcessEnv
}

/** The user's settings have no say in a comparison. */
const ISOLATED = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' }

/** Runs `work` with an empty folder, and git in it. The folder goes afterwards. */
export async function inScratch<Result>(scratch: Scratch, work: (folder: string, git: Git) => Promise<Result>) {
  await mkdir(scratch.folder, { recursive: true, mode: 0o700 })
  const folder = await mkdtemp(join(scratch.folder, 'compare-'))
  try {
    const git = await openGit(folder, { ...scratch.env, ...ISOLATED })
    // Or git would take the settings of a repository that has the data folder in it.
    await git(['init', '--quiet', '--template='])
    return await work(folder, git)
  } finally {
    await rm(folder, { recursive: true, force: true })
  }
}
