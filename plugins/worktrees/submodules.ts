import { existsSync } from 'node:fs'
import { join, relative } from 'node:path'
import { gitFailure } from '../../lib/node/git-actions/errors.ts'
import { withWriteLock, type GitFolder } from '../../lib/node/git-actions/index.ts'
import { environment, run } from '../../lib/node/git-actions/program.ts'
import { findGit } from '../../lib/node/git.ts'
import { isWithin } from '../../lib/node/paths.ts'
import { messageOf } from '../../lib/text.ts'

/**
 * Checks out a worktree's submodules, at any depth. Each is cloned from its counterpart under `source`, which needs no
 * network. Only a trusted folder fetches what that lacks, since the repository chooses the addresses.
 */
export async function checkOutSubmodules(worktree: GitFolder, source: string, signal: AbortSignal) {
  const { trusted } = worktree
  const missing: { paths: string[]; detail?: string } = { paths: [] }
  const env = { ...environment(worktree.env, trusted), GIT_LITERAL_PATHSPECS: '1' }
  if (!trusted) Object.assign(env, { GIT_ALLOW_PROTOCOL: 'file', GIT_LFS_SKIP_SMUDGE: '1' })

  async function git(cwd: string, ...args: string[]) {
    const all = ['-c', 'core.hooksPath=/dev/null', ...args]
    const { code, stdout, output } = await run(await findGit(env), all, { cwd, env, signal })
    if (code !== 0 && !(code === 1 && args[0] === 'config')) throw gitFailure(output)
    return stdout.toString().replace(/\n$/, '')
  }

  async function cloneLocally(parent: string, name: string, path: string, from: string) {
    const local = ['-c', `submodule.${name}.url=${from}`, '-c', 'protocol.file.allow=always']
    try {
      await git(parent, ...local, 'submodule', 'update', '--checkout', '--no-fetch', '--', path)
    } finally {
      const url = await git(parent, 'config', '--get', `submodule.${name}.url`)
      if (existsSync(join(parent, path, '.git')))
        await git(join(parent, path), 'config', '--', 'remote.origin.url', url)
    }
  }

  async function fill(parent: string) {
    if (!existsSync(join(parent, '.gitmodules'))) return
    const listed = await git(parent, 'config', '-z', '--file=.gitmodules', '--get-regexp', '^submodule\\..*\\.path$')
    for (const [, name = '', path = ''] of listed.matchAll(/submodule\.([^\n]*)\.path\n([^\0]*)\0/g)) {
      const folder = join(parent, path)
      if (folder === parent || !isWithin(parent, folder) || !existsSync(folder)) continue
      const fromTop = relative(worktree.path, folder)
      const from = join(source, fromTop)
      try {
        const isLocal = existsSync(join(from, '.git'))
        if (isLocal || trusted)
          await withWriteLock(worktree, () => git(parent, 'submodule', 'init', '--', path), signal)
        const cloned =
          isLocal &&
          (await cloneLocally(parent, name, path, from).then(
            () => true,
            () => false,
          ))
        if (!cloned && trusted) await git(parent, 'submodule', 'update', '--checkout', '--', path)
        if (cloned || trusted) await fill(folder)
        else missing.paths.push(fromTop)
      } catch (error) {
        missing.paths.push(fromTop)
        missing.detail = messageOf(error)
      }
      signal.throwIfAborted()
    }
  }

  await fill(worktree.path).catch((error: unknown) => {
    signal.throwIfAborted()
    Object.assign(missing, { paths: ['.gitmodules'], detail: messageOf(error) })
  })
  return missing
}
