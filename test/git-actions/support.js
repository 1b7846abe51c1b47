import assert from 'node:assert'
import { execFileSync, spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import { dirname, join } from 'node:path'
import { nextStep } from '#lib/next-step.js'
import { readForge, readState, runAction } from '#lib/node/git-actions/index.js'
import { tempFolder } from '../support/folders.js'
import { isAlive } from '../support/processes.js'
import { bareEnv } from '../support/server.js'
import { until } from '../support/wait.js'

export function checkout(path, env) {
  const git = (...args) => execFileSync('git', args, { cwd: path, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd()
  /** A content of null deletes a file. */
  const write = (files) => {
    for (const [name, content] of Object.entries(files)) {
      fs.mkdirSync(dirname(join(path, name)), { recursive: true })
      if (content === null) fs.rmSync(join(path, name))
      else fs.writeFileSync(join(path, name), content)
    }
  }
  const folder = { path, env, base: 'main', trusted: true, secrets: ['.env'] }
  return {
    path,
    folder,
    git,
    write,
    read: (name) => fs.readFileSync(join(path, name), 'utf8'),
    commit: (files) => (
      write(files),
      git('add', '--force', '--', ...Object.keys(files)),
      git('commit', '-m', 'Change')
    ),
    head: () => git('rev-parse', 'HEAD'),
    status: () => git('status', '--porcelain'),
    state: () => readState(folder),
    next: async () => nextStep({ ...(await readState(folder)), ...(await readForge(folder)) }),
    act: (action, fields, changes) => runAction({ ...folder, ...changes }, { id: randomUUID(), action, ...fields }),
  }
}

/** The user's checkout on `main`, and a worktree on `task`. `remote` is true for a bare repository, or a stand-in GitHub. */
export function project({ files = { a: 'a\n', b: 'b\n' }, remote } = {}) {
  const root = tempFolder()
  const env = { ...bareEnv(root), GIT_CONFIG_NOSYSTEM: '1', ...remote?.env }
  fs.writeFileSync(
    join(root, '.gitconfig'),
    '[user]\nname = Ada\nemail = ada@example.com\n[init]\ndefaultBranch = main\n',
  )
  const [home, user, task] = ['', 'app', 'task'].map((name) => checkout(join(root, name), env))
  home.git('init', 'app')
  user.commit(files)
  const bare = checkout(remote?.bare ?? join(root, 'remote.git'), env)
  if (remote === true) home.git('init', '--bare', bare.path)
  if (remote) {
    // The stand-in answers from this process, so only what is awaited can use its URL.
    user.git('remote', 'add', 'origin', bare.path)
    user.git('push', '-u', 'origin', 'main')
    if (remote.url) user.git('remote', 'set-url', 'origin', remote.url)
  }
  user.git('worktree', 'add', '-b', 'task', task.path, remote ? 'origin/main' : 'main')
  const script = (path, text) => (fs.writeFileSync(path, `#!/bin/sh\n${text}\n`, { mode: 0o755 }), path)
  return {
    root,
    env,
    home,
    user,
    task,
    bare,
    script,
    hook: (name, text) => script(join(user.path, '.git', 'hooks', name), text),
    /** Someone else commits to a branch of the remote. */
    pushOther: (branch, changes) => {
      const other = checkout(tempFolder(), env)
      other.git('clone', '--branch', branch, bare.path, '.')
      other.commit(changes)
      other.git('push')
    },
    leftovers: () =>
      fs.readdirSync(join(user.path, '.git'), { recursive: true }).filter((name) => /\.lock$|holdfast-/.test(name)),
  }
}

export const refusal = (promise) =>
  promise.then(
    (value) => Promise.reject(new Error(`It was not refused: ${JSON.stringify(value)}`)),
    (error) => ({ code: error.code, message: error.message, ...error.problem }),
  )

/** Calls one of the exports in a process that stands for the server, and that a test can kill. */
function inProcess(env, name, ...args) {
  const module = import.meta.resolve('#lib/node/git-actions/index.js')
  const code = `await (await import(${JSON.stringify(module)})).${name}(...${JSON.stringify(args)})`
  const child = spawn(process.execPath, ['--input-type=module', '-e', code], {
    env,
    stdio: ['ignore', 'ignore', 'inherit'],
  })
  const exited = once(child, 'exit')
  return { kill: () => (child.kill('SIGKILL'), exited) }
}

/** `hold` is a shell command that waits, the first time it runs, until it is released. */
export function trap({ root, env }) {
  const [held, released] = ['held', 'released'].map((name) => join(root, name))
  const reached = () => until(() => fs.existsSync(held) && Number(fs.readFileSync(held, 'utf8')))
  return {
    hold: `[ -e ${held} ] || { ps -o pgid= $$ > ${held}; while [ -e ${held} -a ! -e ${released} ]; do sleep 0.05; done; }`,
    reached,
    reset: () => [held, released].forEach((file) => fs.rmSync(file, { force: true })),
    release: () => fs.writeFileSync(released, ''),
    /** Kills the server once git is held, and git too unless it is to be left as an orphan. */
    crash: async (name, args, { orphan } = {}) => {
      fs.rmSync(held, { force: true })
      const server = inProcess(env, name, ...args)
      const group = await reached()
      await server.kill()
      if (orphan) return
      assert.match(
        execFileSync('ps', ['-o', 'comm=', '-p', group], { encoding: 'utf8' }),
        /git\n/,
        'git leads its group',
      )
      process.kill(-group, 'SIGKILL')
      await until(() => !isAlive(group))
    },
  }
}
