import { existsSync } from 'node:fs'
import { dirname, isAbsolute, join, relative, resolve } from 'node:path'
import type { GitResult } from '../../../schemas/git.ts'
import { gitFailure, GitRefusal, hookFailed, noRemote, secretRefusal } from './errors.ts'
import {
  commitOf,
  contains,
  isSecret,
  linkSetting,
  records,
  remotesOf,
  savedLink,
  tracking,
  type Repository,
} from './repository.ts'
import { notTrusted } from './trust.ts'
import { tryWrite, write } from './write.ts'

/** Refuses to pass on commits that hold a secret, whoever made them, and even if a later one deletes it. */
export async function checkNoSecrets(repository: Repository, ...range: string[]) {
  if (!repository.secrets?.length) return
  const flags = ['--format=', '--name-only', '-z', '--no-renames', '--diff-filter=d', '--cc', '--root']
  const paths = records(await repository.git(['log', ...flags, ...range, '--']))
  const secrets = [...new Set(paths)].filter((path) => isSecret(repository, path))
  if (secrets.length > 0) throw secretRefusal(secrets)
}

async function checkNeedsNoTrust({ trusted, top, common, ask }: Repository, remote: string) {
  if (trusted) return
  if (existsSync(join(common, 'lfs', 'objects'))) throw notTrusted('Git LFS uploads its files from a hook.')
  for (const url of (await ask('remote', 'get-url', '--push', '--all', '--', remote)).split('\n')) {
    const path = url.startsWith('file://') ? decodeURI(url.slice(7)) : url
    if (!isAbsolute(path) && /^[^/]*:/.test(path)) continue
    if ([top, dirname(common)].some((folder) => !relative(folder, resolve(top, path)).startsWith('../'))) {
      throw notTrusted('The remote is inside this folder, and a push would run its hooks.')
    }
  }
}

/** Forges print a link for opening a pull request, sometimes among others. */
function linkIn(output: string) {
  const links = [...output.matchAll(/^remote:.*?(https?:\/\/[^\s\p{Cc}]+)/gmu)].map(([, link = '']) => link)
  return (
    links.find((link) => /pull|merge.request|compare/.test(link)) ?? links.find((link) => !link.includes('/security/'))
  )
}

/** Pushes to the branch of the same name, whatever the upstream was: a branch made from the base may track the base. */
export async function push(
  repository: Repository,
  branch: string,
  head: string,
  signal?: AbortSignal,
): Promise<GitResult> {
  const remote = (await remotesOf(repository, branch)).push
  if (!remote) throw noRemote()
  await checkNeedsNoTrust(repository, remote)
  await checkNoSecrets(repository, head, '--not', `--remotes=${remote}`)
  const [ref, pushed] = [`refs/heads/${branch}`, tracking(remote, branch)]
  const args = ['push', '--porcelain', '--set-upstream', '--no-follow-tags', '--', remote, `${ref}:${ref}`]
  const { code, stdout, output } = await tryWrite(repository, args, { locks: [pushed, 'config'], signal })
  if (code !== 0) {
    const rejection = /^!\t.*\t\[(.*)\]/m.exec(stdout.toString())?.[1]
    if (!rejection) throw code === 1 && repository.trusted ? hookFailed(output) : gitFailure(output)
    const advice =
      rejection === 'rejected'
        ? 'The remote has commits that this branch lacks. Update, then push again.'
        : 'The remote rejected the push.'
    throw new GitRefusal('push_rejected', advice, { output })
  }
  // A clone of a single branch keeps track of no other.
  if (!(await commitOf(repository, pushed)) || !(await contains(repository, pushed, head))) {
    await write(repository, ['update-ref', pushed, head], { locks: [pushed] })
  }
  // A forge prints its link once only.
  const printed = linkIn(output)
  if (printed) await write(repository, ['config', linkSetting(branch), printed], { locks: ['config'] })
  const url = printed ?? (await savedLink(repository, branch))
  return { commit: head, ...(url && { url }) }
}
