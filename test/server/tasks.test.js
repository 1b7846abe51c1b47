import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import { nameBranch } from '#plugins/worktrees/branch-name.js'
import { commandFor } from '../cli/support.js'
import { tempFolder } from '../support/folders.js'
import { storeSession } from '../support/logs.js'
import { needs } from '../support/programs.js'
import { repository } from '../support/repository.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const test = (name, run) => t.test(name, needs('git'), run)
const server = await startServer(t)
const read = (...path) => fs.readFileSync(join(...path), 'utf8')
const refusal = async (path, body) => (await server.request('POST', path, body)).body.code
const logged = async ({ id }, type) => (await server.transcript(id)).filter((event) => event.type === type)
const nth = (session, type, n) => until(async () => (await logged(session, type))[n], type)
const isRunning = (pid) => fs.existsSync(`/proc/${pid}`) && !read(`/proc/${pid}/stat`).includes(') Z')

function project(files) {
  const made = repository({ '.gitignore': '.env\nout/\n', '.worktreeinclude': '.env\nnotes\n', ...files })
  made.git('branch', '-M', 'main')
  return { ...made, task: { agent: 'puppet', cwd: made.root, worktree: true, trust: true } }
}

t.test('a branch is named after the task in any language, and is free', async (t) => {
  const name = (task, ...taken) => nameBranch({ task }, '0123abcd', taken)
  t.same(
    [
      name("--Don't `rm` ../a.lock\nmore"),
      name('修复登录，谢谢'),
      name('लॉगिन ठीक करो'),
      name('🎉'),
      name('A', 'holdfast/A/b'),
      name('a', 'holdfast'),
    ],
    [
      'holdfast/dont-rm-a-lock',
      'holdfast/修复登录-谢谢',
      'holdfast/लॉगिन-ठीक-करो',
      'holdfast/0123abcd',
      'holdfast/a-2',
      'holdfast-a',
    ],
  )
})

test('a worktree arrives ready across a kill, and goes once its branch is squashed into the base', async (t) => {
  const [upstream, library] = [project({ 'package-lock.json': '{}' }), repository({ 'lib.js': 'lib' })]
  upstream.git('-c', 'protocol.file.allow=always', 'submodule', 'add', library.root, 'vendor/lib')
  upstream.commit()
  const cwd = join(tempFolder(), 'clone')
  const clone = { id: 'clone', path: cwd, url: upstream.root }
  for (const _ of [1, 2]) t.match(await server.call('POST', '/v1/folders', clone), { path: cwd, git: true })
  const git = (...args) =>
    upstream
      .git('-C', cwd, ...args)
      .toString()
      .trim()
  git('-c', 'protocol.file.allow=always', 'submodule', 'update', '--init')
  upstream.commit({ newer: 'newer' })
  fs.mkdirSync(join(cwd, '.claude'))
  for (const file of ['.env', 'notes', '.claude/settings.local.json']) fs.writeFileSync(join(cwd, file), '{}')
  const offered = () => server.call('GET', `/v1/repository?path=${cwd}`)
  t.same(await offered(), { branches: ['main'], current: 'main', base: 'main', suggestedSetup: 'npm ci' })

  const gate = join(tempFolder(), 'gate')
  const setup = `mkdir out; echo run >> out/runs; setsid sleep 99 & echo $! > out/pid; echo Installing; until [ -e ${gate} ]; do sleep 0.05; done`
  const request = { ...upstream.task, cwd, id: randomUUID(), text: 'Fix the login', setup }
  const session = await server.createSession(request)
  t.match(session, { branch: 'holdfast/fix-the-login', base: 'main', running: true })
  t.same(
    ['newer', '.env', 'notes', '.claude/settings.local.json', 'vendor/lib/lib.js'].filter(
      (file) => !fs.existsSync(join(session.cwd, file)),
    ),
    ['notes'],
  )
  t.equal(git('-C', join(session.cwd, 'vendor/lib'), 'remote', 'get-url', 'origin'), library.root)
  await until(() => fs.existsSync(join(session.cwd, 'out/pid')), 'the set-up')
  await server.restart('SIGKILL')
  await server.createSession(request)
  const client = await server.attach(session.id)
  await until(() => JSON.stringify(client.frames).includes('\\nInstalling'), 'live output')
  t.notOk(server.puppets.some(({ start }) => start.cwd === session.cwd))
  fs.writeFileSync(gate, '')
  const agent = await server.puppet(session)
  t.match(await agent.take(), { messageId: request.id, text: /^Fix the login$/ })
  await agent.end()
  t.same(
    (await server.transcript(session.id)).slice(1, 5).map(({ type }) => type),
    ['user_message', 'turn_start', 'tool_call', 'tool_result'],
  )
  t.same(
    [read(session.cwd, 'out/runs'), isRunning(read(session.cwd, 'out/pid').trim()), (await offered()).setup],
    ['run\n', false, setup],
  )

  const worktreeOf = ({ id }) => server.call('GET', `/v1/sessions/${id}/worktree`)
  fs.writeFileSync(join(session.cwd, 'newer'), 'fixed')
  git('-C', session.cwd, 'commit', '-qam', 'Fix')
  t.same((await worktreeOf(session)).files, [])
  upstream.commit({ newer: 'fixed' })
  const second = await server.createSession({
    ...request,
    id: undefined,
    text: undefined,
    title: 'Fix the login',
    setup: '',
  })
  await server.call('DELETE', `/v1/sessions/${session.id}`)
  t.same(
    [fs.existsSync(session.cwd), git('branch', '--list', '--format=%(refname:short)', 'holdfast/*')],
    [false, 'holdfast/fix-the-login-2'],
  )
  for (const file of ['.env', 'vendor/lib/lib.js']) fs.writeFileSync(join(second.cwd, file), '[]')
  t.same((await worktreeOf(second)).files, ['.env', 'vendor/lib/'])
})

test('a set-up that fails can be retried, handed to the agent or stopped, and needs trust', async (t) => {
  const { task } = project()
  const failing = await server.createSession({ ...task, text: 'Go', setup: 'echo No compiler; exit 3' })
  for (const [n, optionId] of ['retry', 'fix'].entries()) {
    const { id } = await nth(failing, 'approval_request', n)
    await server.command(failing.id, { type: 'answer', id: optionId, approvalId: id, optionId })
  }
  t.match(JSON.stringify(await (await server.puppet(failing)).take()), 'No compiler')

  const slow = await server.createSession({ ...task, text: 'Go', setup: 'echo $$ > pid; exec sleep 99' })
  const pid = await until(() => fs.existsSync(join(slow.cwd, 'pid')) && read(slow.cwd, 'pid').trim(), 'the set-up')
  await server.command(slow.id, { type: 'interrupt', id: 'stop' })
  await nth(slow, 'tool_result', 0)
  t.match([isRunning(pid), await server.session(slow.id)], [false, { status: 'idle' }])

  const untrusted = await server.createSession({ ...task, trust: false })
  t.match(await nth(untrusted, 'notice', 0), { code: 'setup_skipped', text: /sleep 99/ })
})

test('names and addresses are data', async (t) => {
  const { task, git } = project()
  const codes = []
  for (const fields of [{ branch: '--orphan' }, { branch: 'main' }, { base: '--all' }, { base: 'none' }, { text: ' ' }])
    codes.push(await refusal('/v1/sessions', { ...task, ...fields }))
  codes.push(await refusal('/v1/folders', { path: join(tempFolder(), 'x'), url: '--upload-pack=true' }))
  t.same(codes, ['invalid_branch', 'branch_exists', 'invalid_branch', 'base_not_found', 'empty_message', 'invalid_url'])
  t.equal(git('branch').toString(), '* main\n')
})

t.test('a folder is the same from ~ and through a link, also where the link was stored', async (t) => {
  const { path } = await server.call('POST', '/v1/folders', { path: '~/new/proj' })
  const link = join(tempFolder(), 'link')
  fs.symlinkSync(join(server.home, 'new/proj'), link)
  const storage = openStorage(server.data, { mayMigrate: false })
  await storeSession(storage, [], { cwd: link })
  await storage.keyValues('trust').set(link, true).finally(storage.close)
  t.equal((await server.createSession({ cwd: link })).cwd, path)
  for (const name of [link, '~/new/proj']) {
    t.equal((await server.call('GET', `/v1/sessions?folder=${name}`)).sessions.length, 2)
    t.match(await server.call('GET', `/v1/folders?path=${name}`), { path, trusted: true })
  }
})

t.test('an agent with no login says so before any message', async (t) => {
  t.match(await server.call('GET', '/v1/agents/claude/status'), { ready: false, problem: 'logged_out' })
})

test('the command line runs tasks, attaches files and waits for several', async (t) => {
  const run = commandFor(server.data)
  const { root } = project({ 'a.txt': 'words' })
  const start = (...args) => run(['run', '--agent', 'demo', ...args], { cwd: root })
  const [first, second] = await Promise.all([start('/echo One', '--worktree', '--attach', 'a.txt'), start('/error')])
  const ids = [first, second].map(({ stdout }) => stdout.trim())
  t.match(first.stderr, 'holdfast/echo-one')
  t.match(await run(['wait', ...ids]), { code: 2, stdout: /: done\n.*One/ })
  t.match(await logged({ id: ids[0] }, 'user_message'), [{ attachments: [{ name: 'a.txt', mime: 'text/plain' }] }])
})
