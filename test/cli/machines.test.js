import { randomBytes } from 'node:crypto'
import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import { transport } from '#src/cli/machines/transport.js'
import { Client } from '#src/client/index.js'
import { tempFolder } from '../support/folders.js'
import { reply, storeSession } from '../support/logs.js'
import { needs } from '../support/programs.js'
import { startProxy } from '../support/proxy.js'
import { repository } from '../support/repository.js'
import { startServer } from '../support/server.js'
import { LOGIN, startNginx } from '../web/nginx.js'
import { commandFor } from './support.js'

const data = join(tempFolder(), 'data')
const storage = openStorage(data, { mayMigrate: true })
const old = { updatedAt: Date.now() - 40 * 86_400_000 }
const bulk = () => Array.from({ length: 100 }, () => reply(randomBytes(5000).toString('hex')))
await storeSession(storage, bulk(), { ...old, id: 'aa01', title: 'Old' })
await storeSession(storage, bulk(), { ...old, id: 'aa02', title: 'Old and archived', archived: true })
await storeSession(storage, [reply('a shared word')], { id: 'bb01', title: 'Recent' })
storage.close()

const [here, there] = await Promise.all([startServer(t, { data }), startServer(t)])
const proxy = await startProxy(t, there.url)
const run = commandFor(data)
const far = await there.working()
const login = async (...args) =>
  run(['login', `${proxy.url}/#pair=${(await there.call('POST', '/v1/pairing-codes')).code}`, ...args])
const listed = async (...args) =>
  (await run.json(['list', ...args])).sessions.map(
    ({ server, title }) => `${server === 'box' ? server : 'here'}: ${title}`,
  )
const filesIn = (folder) => readdirSync(folder).map((name) => statSync(join(folder, name)))

t.test('`prune` shows sizes, asks, and gives the space back', async (t) => {
  const used = () => filesIn(data).reduce((sum, { size }) => sum + size, 0)
  const before = used()
  t.match(await run(['delete', 'bb01', 'aa']), { code: 1, stderr: /Several sessions[^]*aa01[^]*aa02/ })
  t.match(await run(['prune', '--older-than', '30d']), {
    code: 1,
    stdout: /aa01.*\t1\d{6}\naa02/,
    stderr: '2 sessions (2.0 MB)',
  })
  t.match(await run(['prune', '--older-than', '30d'], { input: 'y\n' }), { code: 0, stderr: 'Deleted 2 sessions' })
  t.ok(before - used() > 1.9e6)
  t.strictSame(await listed(), ['here: Recent'])
})

t.test('after `login`, one list and one search cover both servers, those that need you first', async (t) => {
  t.match(await run(['login', proxy.url], { input: 'WRONG\n' }), { code: 1, stderr: 'That code is wrong' })
  t.match(await login('--name', 'box'), { code: 0 })
  await far.agent.text('the shared word')
  await far.agent.ask('ask')
  await far.client.status('waiting')
  await run(['new', '--agent', 'demo', '--title', 'Newest'])
  t.strictSame(await listed(), ['box: go', 'here: Newest', 'here: Recent'])
  t.strictSame(await listed('--status', 'needs-you'), ['box: go'])
  t.strictSame(await listed('--machine', 'local', '--limit', '1'), ['here: Newest'])
  t.strictSame(
    (await run.json(['search', 'shared word'])).results.map(({ title }) => title),
    ['go', 'Recent'],
  )
  await run(['answer', far.id.slice(0, 6), 'allow'])
  t.match(await far.agent.next('answer'), { optionId: 'yes' })
})

t.test('a server that is away shows when it was seen; its sessions open, and a message waits for it', async (t) => {
  proxy.refuse()
  t.match(await run(['list']), {
    code: 0,
    stdout: /offline\tgo\tbox/,
    stderr: /box .* cannot be reached. It was last seen/,
  })
  t.match(await run(['transcript', far.id]), { code: 0, stdout: 'the shared word' })
  t.match(await run(['send', far.id, 'Later']), { code: 5, stderr: 'waits in the outbox' })
  t.match(await run(['interrupt', far.id]), { code: 1, stderr: 'cannot be reached' })
  t.match(await run(['logout']), { code: 1, stderr: 'unsent' })
  t.match((await run(['list'])).stdout, '1 unsent')
  if (process.platform !== 'win32')
    t.ok([statSync(join(data, 'client')), ...filesIn(join(data, 'client'))].every(({ mode }) => (mode & 0o077) === 0))

  proxy.restore()
  await Promise.all([run(['list']), run(['list'])])
  t.equal((await there.transcript(far.id)).filter(({ text }) => text === 'Later').length, 1)
  t.match((await run.json(['servers'])).servers[1], { name: 'box', state: 'up', unsent: 0 })
})

t.test('a revoked login is locked out of one server only, and `logout` leaves nothing', async (t) => {
  const { current } = await run.json(['devices', '--machine', 'box'])
  await run(['devices', 'revoke', current.slice(0, 8), '--machine', 'box'])
  t.match(await run(['list']), { stdout: /^(?![^]*\tbox\t)[^]*Recent/, stderr: 'holdfast login' })
  await login()
  t.match(await run(['logout', 'box']), { code: 0 })
  t.strictSame(
    (await there.call('GET', '/v1/devices')).devices.map(({ name }) => name),
    ['Test'],
  )
  t.strictSame(
    readdirSync(join(data, 'client')).filter((name) => !name.startsWith('local')),
    [],
  )
})

t.test('a login works through nginx with a password and a sub-path', needs('nginx', 'nginx-light'), async (t) => {
  const { url } = await startNginx(t, there, { strip: true })
  const { code } = await there.call('POST', '/v1/pairing-codes')
  t.match(await run(['login', url, '--code', code]), { code: 1, stderr: 'user:password@' })
  await run(['login', url.replace('//', `//${LOGIN.username}:${LOGIN.password}@`), '--code', code])
  t.match(await run(['transcript', far.id]), { stdout: 'the shared word', stderr: /^$/ })
  await run(['logout'])
})

t.test('compressed answers, which a distant server sends, are read whole and in pieces', async (t) => {
  const client = new Client({ url: here.url, token: here.token, compress: true, ...transport() })
  t.teardown(() => client.close())
  const pieces = []
  await client.export('bb01', 'ndjson', (piece) => pieces.push(piece))
  t.match(Buffer.concat(pieces).toString(), 'a shared word')
  t.strictSame(await client.server(), await here.call('GET', '/v1/server'))
})

t.test('`archive` takes sessions off the list, and `--undo` brings them back', async (t) => {
  await run(['archive', 'bb'])
  t.strictSame(await listed('--archived'), ['here: Recent'])
  await run(['archive', '--undo', 'bb'])
  t.equal((await here.session('bb01')).archived, false)
})

t.test('neither `prune` nor `delete` destroys the work in a worktree', needs('git'), async (t) => {
  const { root } = repository({ 'a.txt': 'a' })
  const inWorktree = () => run.json(['new', root, '--agent', 'demo', '--worktree'])
  const [spent, dirty] = [await inWorktree(), await inWorktree()]
  writeFileSync(join(dirty.cwd, 'a.txt'), 'changed')
  t.match((await run(['list', '--folder', root])).stdout, dirty.branch)
  t.match(await run.json(['prune', '--older-than', '0s', '--folder', root, '--yes']), {
    deleted: { length: 1, 0: { id: spent.id } },
    kept: [{ id: dirty.id, reason: 'uncommitted' }],
  })
  t.match(await run(['delete', dirty.id]), { code: 0, stderr: `Kept the worktree ${dirty.cwd}` })
  t.strictSame([existsSync(spent.cwd), existsSync(join(dirty.cwd, 'a.txt'))], [false, true])
})
