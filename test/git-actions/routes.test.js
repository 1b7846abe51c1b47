// The routes and the command, on one server that is killed during each step.
import { randomUUID } from 'node:crypto'
import t from 'tap'
import { commandFor } from '../cli/support.js'
import { tempFolder } from '../support/folders.js'
import { startGitHub } from '../support/github.js'
import { needs } from '../support/programs.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'
import { checkout, project, trap } from './support.js'

t.test('git actions on a server', needs('gh'), async (t) => {
  const github = await startGitHub(t)
  const made = project({ remote: github })
  const { user, bare, env, hook, pushOther, leftovers } = made
  const { hold, reached, release, reset } = trap(made)
  const server = await startServer(t, { home: made.root, env })

  async function open(fields) {
    const session = await server.createSession({ cwd: user.path, trust: true, ...fields })
    const path = `/v1/sessions/${session.id}/git`
    return {
      ...checkout(session.cwd, env),
      session,
      id: session.id,
      state: (query = '') => server.call('GET', path + query),
      act: (action, more) => server.request('POST', path, { id: randomUUID(), action, ...more }),
      notices: async () => (await server.transcript(session.id)).filter(({ code }) => code?.startsWith('git_action')),
    }
  }
  const task = await open({ worktree: true, title: 'Add a greeting', branch: 'greeting' })

  await t.test('a commit never runs beside a turn or a rewind, and Stop ends it', async (t) => {
    const send = (text) => server.command(task.id, { id: randomUUID(), type: 'send', text })
    await send('go')
    const agent = await server.puppet(task.session)
    await agent.take()
    task.write({ a: 'hello\n' })
    t.match(await task.act('commit'), { status: 409, body: { code: 'session_busy' } })
    await agent.text('It now greets.')
    await agent.end()
    await until(async () => (await server.session(task.id)).git?.step === 'commit')
    const counts = { uncommitted: 1, ahead: 0, behind: 0, unpushed: 0 }
    const draft = 'Add a greeting\n\nIt now greets.'
    t.match(await task.state('?draft=true'), { branch: 'greeting', base: 'main', ...counts, draft })

    hook('pre-commit', `${hold}; echo Lint failed; exit 1`)
    const failing = task.act('commit', { id: 'lint' })
    await reached()
    await send('more')
    t.match(await task.state(), { running: 'commit' })
    t.equal(agent.commands.filter(({ type }) => type === 'prompt').length, 1, 'the message waits')
    release()
    const refused = await failing
    t.match(refused, { status: 409, body: { code: 'hook_failed', problem: { output: 'Lint failed' } } })
    await agent.take()
    await agent.end()
    await until(async () => !(await server.session(task.id)).running)
    t.same(await task.act('commit', { id: 'lint' }), refused)
    t.match(await task.notices(), { length: 1, 0: { values: { by: 'Test', error: 'hook_failed' } } })

    reset()
    const stopped = task.act('commit')
    await reached()
    t.match((await server.command(task.id, { id: 'back', type: 'rewind', to: 2 })).body, { code: 'git_busy' })
    await server.command(task.id, { id: 'stop', type: 'interrupt' })
    t.match((await stopped).body, { code: 'git_stopped' })
    t.same([task.status(), leftovers()], [' M a', []])
  })

  await t.test('each step is finished after kill -9, and is done and logged once', async (t) => {
    async function killDuring(action, moment) {
      reset()
      const before = (await task.notices()).length
      const lost = task.act(action, { id: action }).catch(() => {})
      await moment()
      await lost
      release()
      await server.start()
      await until(async () => (await task.notices()).length > before, `the ${action} to finish with no retry`)
      t.equal((await task.act(action, { id: action })).status, 200)
      t.match((await task.notices()).slice(before), { length: 1, 0: { code: 'git_action', values: { action } } })
    }
    const inHook = () => reached().then(server.kill)
    const onForge = () => (release(), new Promise((resolve) => (github.onMutation = () => server.kill().then(resolve))))
    for (const name of ['pre-commit', 'pre-push', 'post-merge']) hook(name, hold)
    await killDuring('commit', inHook)
    await killDuring('push', inHook)
    pushOther('main', { b: 'theirs\n' })
    await killDuring('update', inHook)
    await killDuring('pull_request', onForge)
    github.check('greeting', 'test', 'pending')
    await task.state()
    await until(async () => (await server.session(task.id)).git.step === 'wait')
    await server.kill()
    github.check('greeting', 'test', 'passed')
    await server.start()
    await until(async () => (await server.session(task.id)).git.step === 'merge', 'the list to follow the checks')
    await killDuring('merge', onForge)
    t.same([github.pulls.length, bare.git('log', '--format=%s', 'main')], [1, 'Add a greeting (#1)\nChange\nChange'])
    await until(async () => (await server.session(task.id)).git.step === 'archive')

    task.write({ later: '' })
    t.equal((await task.act('commit', { id: 'commit' })).status, 200)
    t.equal(task.status(), '?? later', 'an old retry takes no new work')
    t.match((await task.act('push', { head: user.head() })).body, { code: 'branch_changed' })
  })

  await t.test('without a worktree, a remote, an identity or a branch', async (t) => {
    const plain = checkout(tempFolder(), env)
    const own = await open({ cwd: plain.path })
    t.match((await own.act('commit')).body, { code: 'not_a_repository' })
    plain.git('init', '--initial-branch=master')
    plain.commit({ a: 'a\n' })
    plain.git('switch', '--detach')
    plain.write({ a: 'new\n', b: '' })
    t.match(await own.state(), { base: 'master', detached: true, uncommitted: 2 })
    t.match((await own.act('commit')).body, { code: 'detached_head' })
    plain.git('switch', '-c', 'mine')
    t.match((await own.act('push')).body, { code: 'no_remote' })
    plain.git('config', 'user.name', '')
    t.match((await own.act('commit')).body, { code: 'no_identity', message: /user\.name/ })
    t.match(await own.state(), { failure: { action: 'commit', code: 'no_identity' } })
    plain.git('config', '--unset', 'user.name')

    const holdfast = commandFor(server.data)
    const ship = (...args) => holdfast(['ship', own.id, ...args])
    t.match(await ship(), { code: 1, stderr: /modified a\n.*added +b\n[^]*Nothing was committed/ })
    t.match(await ship('--local', '--yes', '--message=--amend', '--file', 'a'), {
      code: 0,
      stderr: 'Committed.\nMerged.\n',
    })
    t.same([plain.git('log', '--format=%s', 'master'), plain.status()], ['--amend\nChange', '?? b'])
  })
})
