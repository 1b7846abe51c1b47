import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { createToken, hashToken } from '#plugins/access/tokens.js'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import { tempFolder } from '../support/folders.js'
import { LINUX } from '../support/processes.js'
import { bareEnv, BIN, holdfast, startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const LARGE = 'A large result. '.repeat(5000)
const server = await startServer(t)
const data = ['--data', server.data]
const folder = join(tempFolder(), 'new', 'backup')
const { id, agent, client } = await server.working()
const agentFile = join(agent.start.folder, 'conversation.jsonl')
const found = async (on, q) => (await on.call('GET', `/v1/search?q=${q}`)).results.length

t.test('a backup is made while a turn writes, and is private', async (t) => {
  writeFileSync(join(server.data, 'settings.json'), '{"maxAgents": 7}')
  mkdirSync(agent.start.folder, { recursive: true })
  writeFileSync(agentFile, 'As backed up')
  await agent.say({ type: 'tool_result', id: 'call', name: 'Bash', output: LARGE })
  await client.sees({ type: 'tool_result' })
  let result
  void holdfast(['backup', folder, ...data]).then((done) => (result = done))
  await until(async () => (await agent.text('Still writing'), result))
  t.match(result, { code: 0, stdout: 'Backed up 1 session', stderr: /^$/ })
  t.equal(statSync(folder).mode & 0o777, 0o700)
  t.match(await holdfast(['backup', folder, ...data]), { code: 1, stderr: 'exists' })

  writeFileSync(agentFile, 'Afterwards')
  await agent.text('Afterwards')
  await client.sees({ text: 'Afterwards' })
  t.equal(await found(server, 'Afterwards'), 1)
})

t.test('a restore refuses a running server and a damaged backup, and changes nothing', async (t) => {
  t.match(await holdfast(['restore', folder, ...data]), { code: 1, stderr: 'Stop it first' })
  const bad = tempFolder()
  t.match(await holdfast(['restore', bad, ...data]), { code: 1, stderr: 'has no Holdfast database' })
  writeFileSync(join(bad, 'holdfast.db'), 'This is no database. '.repeat(100))
  t.match(await holdfast(['restore', bad, ...data]), { code: 1, stderr: 'damaged' })
  t.equal((await server.session(id)).status, 'working')
})

t.test('a restore brings back sessions, blobs, pairings and settings, and keeps what was there', async (t) => {
  const before = await server.transcript(id)
  mkdirSync(join(server.data, 'worktrees', 'work'), { recursive: true })
  await server.kill()
  t.match(await holdfast(['restore', folder, ...data]), { code: 0, stdout: 'Restored 1 session' })
  await server.start()

  const after = await until(async () => {
    const events = await server.transcript(id)
    return events.some(({ type }) => type === 'turn_end') && events
  })
  const shared = after.findIndex(({ type }) => type === 'notice' || type === 'turn_end')
  t.same(after.slice(0, shared), before.slice(0, shared))
  const { full } = after.find(({ type }) => type === 'tool_result')
  t.equal((await server.call('GET', `/v1/sessions/${id}/blobs/${full.blob}`)).output, LARGE)
  t.same([await found(server, 'Afterwards'), await found(server, 'large')], [0, 1])
  t.equal(readFileSync(agentFile, 'utf8'), 'As backed up')
  t.ok(agent.gone, 'the agent of the replaced log is ended')

  const names = readdirSync(server.data)
  t.ok(['worktrees', 'settings.json', 'holdfast.db-wal'].every((name) => names.includes(name)))
  const aside = await startServer(t, {
    data: join(
      server.data,
      names.find((name) => name.startsWith('before-restore')),
    ),
  })
  t.equal(await found(aside, 'Afterwards'), 1)
  await aside.end()
})

t.test('a backup restores on a machine that has no data yet', async (t) => {
  const fresh = join(tempFolder(), 'data')
  t.match(await holdfast(['restore', folder, '--data', fresh]), { code: 0, stdout: /^Restored 1 session\.\n$/ })
  const other = await startServer(t, { data: fresh })
  t.match(await other.request('GET', `/v1/sessions/${id}`, undefined, server.token), { status: 200 })
})

t.test('a backup restores over what a removed database has left behind', async (t) => {
  const remains = join(tempFolder(), 'data')
  await holdfast(['restore', folder, '--data', remains])
  rmSync(join(remains, 'holdfast.db'))
  writeFileSync(join(remains, 'holdfast.db-wal'), 'Of the old database')
  t.match(await holdfast(['restore', folder, '--data', remains]), {
    code: 0,
    stdout: /Restored 1 session.*before-restore/,
  })
  const aside = readdirSync(remains).find((name) => name.startsWith('before-restore'))
  t.ok(['blobs', 'holdfast.db-wal', 'settings.json'].every((name) => readdirSync(join(remains, aside)).includes(name)))
})

t.test('a restore gives back no access that was taken away, wherever it goes', async (t) => {
  const [own, saved] = [join(tempFolder(), 'data'), join(tempFolder(), 'backup')]
  async function using(data, work) {
    const storage = openStorage(data, { mayMigrate: true })
    return work(storage).finally(storage.close)
  }
  cpSync(folder, own, { recursive: true })
  const lost = await using(own, async (storage) => {
    await storage.keyValues('pairing').set('codes', [{ hash: hashToken('used since') }])
    await storage.keyValues('trust').set('/project', true)
    return (await createToken(storage, 'Lost')).device
  })
  await holdfast(['backup', saved, '--data', own])
  await using(own, async (storage) => {
    await storage.devices.remove(lost.id)
    await storage.keyValues('trust').set('/project', false)
    await createToken(storage, 'New')
  })
  async function restored(data) {
    const { stderr } = await holdfast(['restore', saved, '--data', data])
    return using(data, async ({ devices, keyValues }) => ({
      stderr,
      devices: (await devices.list()).map(({ name }) => name).join(),
      codes: await keyValues('pairing').list(),
      trusted: await keyValues('trust').get('/project'),
    }))
  }

  const today = { stderr: '', devices: 'Test,New', codes: [], trusted: false }
  t.same(await restored(join(tempFolder(), 'empty')), today)
  t.same(await restored(own), today)
  writeFileSync(join(own, 'holdfast.db'), 'This is no database. '.repeat(100))
  t.match(await restored(own), { devices: /^Test$/, stderr: 'may have been revoked since: Test.' })
})

t.test('a backup that is cut short leaves nothing, and a missing blob is named', LINUX, async (t) => {
  const [own, parent] = [join(tempFolder(), 'data'), tempFolder()]
  cpSync(folder, own, { recursive: true })
  const blob = join(own, 'blobs', id, readdirSync(join(own, 'blobs', id))[0])
  rmSync(blob)
  // Reading a pipe holds the backup up.
  execFileSync('mkfifo', [blob])
  for (const signal of ['SIGINT', 'SIGKILL']) {
    const args = [BIN, 'backup', join(parent, signal), '--data', own]
    const child = spawn(process.execPath, args, { env: bareEnv(), detached: true })
    await until(() => readdirSync(parent).some((name) => existsSync(join(parent, name, 'blobs'))))
    process.kill(-Number(child.pid), signal)
    await once(child, 'close')
    t.same(readdirSync(parent), [], signal)
  }
  rmSync(blob)
  t.match(await holdfast(['backup', join(parent, 'b'), '--data', own]), { code: 0, stderr: `${blob} is missing` })
  const env = { ...bareEnv(), HOLDFAST_CLAUDE_PATH: '/missing' }
  t.match(await holdfast(['doctor', '--data', own], { env }), {
    stdout: new RegExp(`^problem +Data folder.*\\n +${blob}`),
  })
  t.match(await holdfast(['backup', '/proc/holdfast/b', '--data', own]), { code: 1, stderr: 'cannot hold files' })
})
