import { GitRefusal } from './errors.ts'
import type { Repository } from './repository.ts'

const NAMES_A_PROGRAM =
  /^(filter\..*|merge\..*\.driver|gpg\.(.*\.)?(program|defaultkeycommand)|credential\.(.*\.)?helper|core\.(sshcommand|gitproxy|alternaterefscommand)|remote\..*\.(uploadpack|receivepack|vcs)|lfs\.(customtransfer|extension)\..*|hook\..*|trailer\..*\.(cmd|command))$/s

export const notTrusted = (why: string) => new GitRefusal('folder_not_trusted', `${why} Trust the folder first.`)

/**
 * Refuses a folder that is not trusted and whose own settings name a program. Turning those off instead would, with an
 * encrypting filter for example, commit something other than what the user expects.
 */
export async function checkSettings({ trusted, git }: Repository) {
  if (trusted) return
  const listed = (await git(['config', '--list', '--name-only', '--show-scope', '-z'])).toString()
  for (const [, scope = '', key = ''] of listed.matchAll(/([^\0]*)\0([^\0]*)\0/g)) {
    if (['local', 'worktree'].includes(scope) && NAMES_A_PROGRAM.test(key)) {
      throw notTrusted(`This repository's setting ${key} names a program.`)
    }
  }
}
