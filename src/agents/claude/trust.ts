import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join, resolve, sep } from 'node:path'
import { readUserFile } from '../../../lib/node/own-files.ts'

interface Config {
  projects?: Record<string, { hasTrustDialogAccepted?: boolean } | undefined>
}

export const configFolder = (env: NodeJS.ProcessEnv) =>
  resolve(env.CLAUDE_CONFIG_DIR || join(env.HOME || homedir(), '.claude'))

/** Whether Claude Code's trust dialog was accepted for this folder, or for one above it in the same repository. */
export async function trusts(cwd: string, env: NodeJS.ProcessEnv) {
  const config = await readUserFile(join(env.CLAUDE_CONFIG_DIR || env.HOME || homedir(), '.claude.json'))
    .then((text) => JSON.parse(text) as Config | null)
    .catch(() => null)
  for (let folder = resolve(cwd); ; folder = dirname(folder)) {
    // On Windows, Claude Code writes these keys with forward slashes.
    if (config?.projects?.[folder.replaceAll(sep, '/')]?.hasTrustDialogAccepted === true) return true
    // A repository cloned into a trusted folder is still someone else's code.
    if (folder === dirname(folder) || existsSync(join(folder, '.git'))) return false
  }
}
