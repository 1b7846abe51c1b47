import t from 'tap'
import { needs } from '../support/programs.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'
import { checkout, project } from './support.js'

t.test("a task's fork, and another session in its worktree, commit none of its secrets", needs('git'), async (t) => {
  const { root, env, user } = project({ files: { '.gitignore': '.env\n' } })
  // It is not committed, so no worktree has it.
  user.write({ '.env': 'KEY=1\n', '.worktreeinclude': '.env\n' })
  user.git('branch', 'release')
  const server = await startServer(t, { home: root, env })
  const first = await server.createSession({ cwd: user.path, worktree: true, base: 'release', trust: true, text: 'go' })
  const agent = await server.puppet(first)
  await agent.take()
  await agent.end()
  await until(async () => !(await server.session(first.id)).running)
  const fork = await server.call('POST', `/v1/sessions/${first.id}/fork`, { worktree: true })
  const guest = await server.createSession({ cwd: first.cwd })
  await server.call('DELETE', `/v1/sessions/${first.id}`)

  for (const { id, cwd } of [fork, guest]) {
    const [task, path] = [checkout(cwd, env), `/v1/sessions/${id}/git`]
    task.write({ '.gitignore': '' })
    t.match(await server.call('GET', path), { base: 'release', uncommitted: 1 })
    await server.call('POST', path, { id: 'commit', action: 'commit', message: 'Ignore nothing' })
    t.equal(task.status(), '?? .env')
  }
})
