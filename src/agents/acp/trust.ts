import { existsSync, realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import type { Setup } from './known.ts'

export const homeOf = (env: NodeJS.ProcessEnv) => env.HOME ?? homedir()

const real = (path: string) => (existsSync(path) ? realpathSync(path) : path)

/** The first settings that the agent would load from this folder or one above it. Those at home are the user's own. */
export function settingsIn(cwd: string, { folderSettings = [] }: Setup, env: NodeJS.ProcessEnv) {
  const home = real(homeOf(env))
  for (let folder = real(cwd); folder !== home; folder = dirname(folder)) {
    const found = folderSettings.map((name) => join(folder, name)).find((path) => existsSync(path))
    if (found || folder === dirname(folder)) return found
  }
  return undefined
}
