import { once } from 'node:events'
import fs from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import t from 'tap'
import { clone, fetchBase, readForge } from '#lib/node/git-actions/index.js'
import { tempFolder } from '../support/folders.js'
import { startGitHub } from '../support/github.js'
import { findProgram, needs } from '../support/programs.js'
import { until } from '../support/wait.js'
import { checkout, project, refusal } from './support.js'

const test = (name, run) => t.test(name, needs('git'), run)

t.test('a task goes through a pull request and a failed check to a squash merge', needs('gh'), async (t) => {
  const github = await startGitHub(t)
  const { task, user, bare, leftovers } = project({ remote: github })
  task.write({ a: 'broken\n' })
  t.equal(await task.next(), 'commit')
  await task.act('commit', { message: '--web $(x)\n\nWhy.' })
  t.match(await task.state(), { ahead: 1, unpushed: 1, remote: 'origin' })
  t.equal((await task.act('push')).url, 'http://github.localhost/acme/app/pull/new/task')
  t.equal(task.git('rev-parse', '--abbrev-ref', '@{upstream}'), 'origin/task')
  t.equal(await task.next(), 'pull_request')
  t.match(await task.act('pull_request'), { url: /pull\/1$/, pullRequest: { number: 1, state: 'open' } })
  t.match(github.pulls, [{ title: '--web $(x)', body: 'Why.', baseRefName: 'main' }])

  github.check('task', 'test', 'pending')
  t.match(await refusal(task.act('merge')), { code: 'checks_pending' })
  github.check('task', 'test', 'failed', `${'noise\n'.repeat(500)}not ok 1\n##[error]Exit 1\nCleaning up\n`)
  const checks = [{ name: 'test', state: 'failed', url: /job\/2$/, log: /^(noise\n){58}not ok 1\n.*Exit 1$/ }]
  t.match(await readForge(task.folder, { logs: true }), { forge: 'github', pullRequest: { checks } })
  t.equal(await task.next(), 'fix_checks')
  t.match(await refusal(task.act('merge')), { code: 'checks_failed', checks })

  task.commit({ a: 'fixed\n' })
  t.match(await refusal(task.act('merge')), { code: 'pull_request_differs' })
  await task.act('push')
  github.check('task', 'test', 'passed')
  t.equal(await task.next(), 'merge')
  github.pulls[0].state = 'CLOSED'
  t.match(await refusal(task.act('merge')), { code: 'pull_request_closed', url: /pull\/1$/ })
  github.pulls[0].state = 'OPEN'
  t.match(await task.act('merge'), { pullRequest: { state: 'merged' } })
  t.same([bare.git('log', '--format=%s', 'main'), bare.git('show', 'main:a')], ['--web $(x) (#1)\nChange', 'fixed'])
  t.match(await task.state(), { merged: true })
  t.equal(user.read('a'), 'a\n')
  t.same(leftovers(), [])
})

t.test("without gh or a login, the push's link is offered and nothing is merged", needs('gh'), async (t) => {
  const github = await startGitHub(t)
  const { task, env, root, script } = project({ remote: github })
  task.commit({ a: 'task\n' })
  const PATH = tempFolder()
  fs.symlinkSync(findProgram('git'), join(PATH, 'git'))
  for (const [code, changes] of [
    ['gh_missing', { PATH }],
    ['gh_logged_out', { GH_TOKEN: undefined }],
    ['gh_logged_out', { GH_TOKEN: 'expired' }],
  ]) {
    const changed = { env: { ...env, ...changes } }
    t.match(await refusal(task.act('pull_request', {}, changed)), { code, url: /pull\/new\/task$/ })
    t.match(await refusal(task.act('merge', {}, changed)), { code })
    t.same(await readForge({ ...task.folder, ...changed }), { forge: code })
  }
  github.isPrivate = true
  task.git('config', 'core.askPass', script(join(root, 'ask'), `touch ${root}/asked`))
  t.match(await refusal(task.act('push')), { code: 'git_login_needed' })
  t.notOk(fs.existsSync(join(root, 'asked')))
})

test('a rejected push forces nothing, and an update cures it', async (t) => {
  const { task, user, bare, hook, script, pushOther } = project({ remote: true })
  task.commit({ a: 'task\n' })
  await task.act('push')
  t.equal(bare.git('show', 'main:a'), 'a', 'the branch tracked the base, which got nothing')
  pushOther('task', { theirs: '' })
  pushOther('main', { b: 'main\n' })
  task.commit({ mine: '' })
  task.git('config', 'remote.origin.push', '+refs/heads/*:refs/heads/*')
  t.match(await refusal(task.act('push')), { code: 'push_rejected', output: /fetch first/ })
  task.write({ a: 'uncommitted\n' })
  await task.act('update')
  t.same([task.read('b'), task.read('theirs'), task.status()], ['main\n', '', ' M a'])

  hook('pre-push', 'echo Tests failed; exit 1')
  t.match(await refusal(task.act('push')), { code: 'hook_failed', output: /Tests failed/ })
  await task.act('push', {}, { trusted: false })
  t.match(await task.state(), { behind: 0, unpushed: 0 })
  t.same(await readForge(task.folder), { forge: 'other' })
  await task.act('merge')
  t.equal(user.read('a'), 'task\n')

  script(join(bare.path, 'hooks', 'pre-receive'), 'echo Protected; exit 1')
  t.match(await refusal(user.act('push', {}, { trusted: false })), { code: 'push_rejected', output: /Protected/ })
  task.commit({ '.env': 'KEY' })
  task.commit({ '.env': null })
  t.match(await refusal(task.act('push')), { code: 'secret_files' })
  user.git('remote', 'set-url', 'origin', './inner.git')
  t.match(await refusal(user.act('push', {}, { trusted: false })), { code: 'folder_not_trusted' })
})

test('a base is fetched, or given up on when the remote says nothing', async (t) => {
  const { user, bare, pushOther, leftovers } = project({ remote: true })
  pushOther('main', { c: '' })
  const commit = bare.git('rev-parse', 'main')
  t.same(await fetchBase(user.folder, { patienceMs: 30_000 }), {
    ref: 'refs/remotes/origin/main',
    commit,
    fetched: true,
  })
  let open = 0
  const silent = createServer((socket) => (open++, socket.resume().on('close', () => open--)))
  await once(silent.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => silent.close())
  user.git('remote', 'set-url', 'origin', `http://127.0.0.1:${silent.address().port}/app.git`)
  t.match(await fetchBase(user.folder, { patienceMs: 500 }), { commit, fetched: false, problem: /too long/ })
  await until(() => open === 0, "git's helper to end")
  t.same(leftovers(), [])
})

test('SSH gets no terminal and no program to ask with', async (t) => {
  const { task, root, script, env } = project()
  task.git('remote', 'add', 'origin', 'git@127.0.0.1:app.git')
  const ssh = `(: </dev/tty) 2>/dev/null && echo Terminal >&2; echo "Host key verification failed. $SSH_ASKPASS_REQUIRE" >&2; exit 255`
  const changed = { env: { ...env, GIT_SSH: script(join(root, 'ssh'), ssh), SSH_ASKPASS_REQUIRE: 'force' } }
  t.match(await refusal(task.act('push', {}, changed)), { code: 'unknown_host_key', output: /^Host key.* never/ })
})

test('a clone is whole or absent, and its URL is only data', async (t) => {
  const { bare, env } = project({ remote: true })
  const parent = tempFolder()
  const request = { id: 'one', url: bare.path, path: join(parent, 'app'), env }
  for (const url of ['ext::true', '--upload-pack=true', 'ssh://-oProxyCommand=true/x', 'fd::1', 'other://x', 'app']) {
    t.match(await refusal(clone({ ...request, url })), { code: 'invalid_url' })
  }
  t.match(await refusal(clone({ ...request, url: join(parent, 'none') })), { code: 'remote_unreachable' })
  t.same(fs.readdirSync(parent), [])
  await clone(request)
  await clone(request)
  t.equal(checkout(request.path, env).read('a'), 'a\n')
  t.match(await refusal(clone({ ...request, id: 'two' })), { code: 'folder_exists' })
  t.same(fs.readdirSync(parent), ['app'])
})
