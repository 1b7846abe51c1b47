import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { dirname, join } from 'node:path'
import { tempFolder } from './folders.js'
import { bareEnv } from './server.js'

export const numbered = (count, word = 'line') => Array.from({ length: count }, (_, n) => `${word} ${n + 1}\n`).join('')

/** A real git repository, with `files` as its first commit. A content of null deletes a file. */
export function repository(files) {
  const root = tempFolder()
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com']
  const run = (args, env) =>
    execFileSync('git', [...identity, ...args], { cwd: root, env: { ...bareEnv(root), ...env }, stdio: 'pipe' })
  const git = (...args) => run(args)
  const write = (changes) => {
    for (const [path, content] of Object.entries(changes)) {
      fs.mkdirSync(dirname(join(root, path)), { recursive: true })
      if (content === null) fs.rmSync(join(root, path))
      else fs.writeFileSync(join(root, path), content)
    }
  }
  const commit = (changes = {}, date) => {
    write(changes)
    git('add', '-A')
    run(['commit', '--quiet', '-m', 'Change'], { GIT_COMMITTER_DATE: date })
  }
  git('init')
  if (files) commit(files)
  return { root, git, write, commit }
}
