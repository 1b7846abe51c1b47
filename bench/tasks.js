// How long a worktree takes to be ready, against the same git commands by hand.
import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { tempFolder } from '../test/support/folders.js'
import { numbered, repository } from '../test/support/repository.js'
import { bareEnv, startServer } from '../test/support/server.js'
import { until } from '../test/support/wait.js'
import { figure, interleaved, timed, within } from './support/measure.js'

const SIZES = (process.env.FILES ?? '5000,50000').split(',').map(Number)
const BY_HAND = 'git fetch -q origin main && git worktree add -q -b "$1" "$2" origin/main && cp .env "$2"'

async function measure(server, count) {
  const files = Array.from({ length: count }, (_, n) => [`src/${n % 100}/${n}.js`, numbered(100, `file ${n}`)])
  const { root, git, write } = repository({
    ...Object.fromEntries(files),
    '.gitignore': '.env',
    '.worktreeinclude': '.env',
  })
  const remote = join(tempFolder(), 'remote.git')
  write({ '.env': 'KEY=1' })
  git('branch', '-M', 'main')
  git('repack', '-adq')
  git('clone', '--bare', '.', remote)
  git('remote', 'add', 'origin', remote)
  const [folder, env] = [tempFolder(), bareEnv()]
  let made = 0
  const run = (script, ...args) => promisify(execFile)('sh', ['-c', script, 'sh', ...args], { cwd: root, env })
  const { holdfast, byHand } = await interleaved(
    {
      async holdfast() {
        let session
        const request = { agent: 'demo', cwd: root, worktree: true, base: 'main', text: '/echo Ready' }
        const result = await timed(async () => (session = await server.createSession(request)))
        // Its checkpoints must not slow the other trial.
        await until(async () => !(await server.session(session.id)).running, 'the turn', 300_000)
        await server.call('DELETE', `/v1/sessions/${session.id}`)
        return result
      },
      async byHand() {
        const names = [`task-${++made}`, join(folder, `task-${made}`)]
        const result = await timed(() => run(BY_HAND, ...names))
        await run('git worktree remove "$2"', ...names)
        return result
      },
    },
    { rounds: count > 10_000 ? 3 : 5 },
  )
  const detail = `${figure(holdfast.ms)} ms against ${figure(byHand.ms)} ms`
  return within(
    `A worktree of ${figure(count)} files is ready, against git by hand`,
    holdfast.ms / byHand.ms,
    1.25,
    detail,
  )
}

export default async function () {
  const server = await startServer(undefined, { args: [] })
  const rows = []
  try {
    for (const count of SIZES) rows.push(await measure(server, count))
  } finally {
    await server.end()
  }
  return rows
}
