// Checkpoints and rewinds through a real server. The test plays the agent, and so makes the agent's changes itself.
import { execFileSync } from 'node:child_process'
import { randomBytes, randomUUID } from 'node:crypto'
import fs from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { deflateRawSync } from 'node:zlib'
import t from 'tap'
import { tempFolder } from '../support/folders.js'
import { CONTROLS } from '../support/puppet.js'
import { repository } from '../support/repository.js'
import { startServer } from '../support/server.js'
import { needsSmallDisk, smallDisk } from '../support/small-disk.js'
import { until } from '../support/wait.js'
import { contents, stamps } from './support.js'

// In a folder that has a file named `slow`, git waits until that is gone, and so does a snapshot.
const bin = tempFolder()
const git = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim()
fs.writeFileSync(join(bin, 'git'), `#!/bin/sh\nwhile [ -e slow ]; do sleep 0.02; done\nexec ${git} "$@"\n`, {
  mode: 0o755,
})

/** Each prompt, by its id, with the puppet that got it. */
const prompted = new Map()
function onPuppet(puppet) {
  puppet.on('command', ({ type, messageId }) => type === 'prompt' && prompted.set(messageId, puppet))
  void puppet.say({ type: 'ready', controls: CONTROLS })
}
const shared = await startServer(t, { onPuppet, env: { PATH: `${bin}:${process.env.PATH}` } })

async function sessionIn(cwd, server = shared) {
  const { id } = await server.createSession({ cwd })
  const events = async (type) => (await server.transcript(id)).filter((event) => event.type === type)
  const command = async (fields) => (await server.command(id, { id: randomUUID(), ...fields })).body
  const endAfter = (pos) => until(async () => (await events('turn_end')).find((end) => end.pos > pos), 'a turn to end')
  const send = (text = 'Go') => command({ type: 'send', text })
  async function take({ id: messageId, eventPos: pos }) {
    const agent = await until(() => prompted.get(messageId), 'the prompt')
    await agent.say({ type: 'taken', messageId })
    return { agent, pos, end: async () => (await agent.end(), { agent, pos, ...(await endAfter(pos)).checkpoint }) }
  }
  const begin = async () => take(await send())
  return {
    id,
    events,
    command,
    endAfter,
    send,
    take,
    begin,
    async turn(work) {
      const turn = await begin()
      await work()
      return turn.end()
    },
    rewind: (to, fields) => command({ type: 'rewind', to, conversation: false, ...fields }),
    preview: (to) => server.call('GET', `/v1/sessions/${id}/rewind?to=${to}`),
  }
}

const named = ({ files }) => files.map(({ path, action, conflict }) => `${action} ${path}${conflict ? '!' : ''}`)
const read = (...parts) => fs.readFileSync(join(...parts), 'utf8')

t.test('a rewind reverses only the turns, once, and can be taken back and nested', async (t) => {
  const { root, git, write, commit } = repository({ 'app/a': 'a\n', 'app/b': 'b\n', 'app/still': '', outside: 'o\n' })
  const cwd = join(root, 'app')
  const chat = await sessionIn(cwd)
  const start = contents(cwd)
  const first = await chat.turn(() => {
    write({ 'app/a': 'a\r\nmore\n', 'app/größe': '1\n', outside: 'changed\n' })
    fs.symlinkSync('../outside', join(cwd, 'link'))
  })
  t.match(first, { files: 3 })
  const second = await chat.turn(() => write({ 'app/b': null, 'app/a': 'again\n' }))
  commit({ 'app/mine': 'mine\n' })
  git('gc', '--quiet', '--prune=now')
  const [end, untouched, repo] = [contents(cwd), stamps(cwd).still, stamps(join(root, '.git'))]

  const preview = await chat.preview(first.pos + 1)
  t.same(named(preview).sort(), ['delete größe', 'delete link', 'recreate b', 'restore a'])
  t.match(preview, { to: first.pos, headMoved: { from: String, to: String } })
  t.match(await chat.rewind(first.pos, { seen: second.pos - 1 }), { code: 'rewind_stale' })
  const once = { id: 'once', conversation: undefined }
  const [ack, repeat] = await Promise.all([chat.rewind(first.pos, once), chat.rewind(first.pos, once)])
  t.same(repeat, ack)
  t.same(contents(cwd), { ...start, mine: end.mine })
  t.same([read(root, 'outside'), stamps(cwd).still, stamps(join(root, '.git'))], ['changed\n', untouched, repo])
  t.match(await chat.events('rewound'), {
    length: 1,
    0: { pos: ack.eventPos, to: first.pos, files: true, conversation: true },
  })
  t.match((await chat.events('notice')).at(-1), { code: 'rewound', text: /Commits were made/ })

  const third = await chat.turn(() => write({ 'app/c': 'c\n' }))
  t.not(third.agent, second.agent, 'the agent that knew the abandoned turns is gone')
  const branch = contents(cwd)
  const back = await chat.rewind(ack.eventPos, { conversation: true })
  t.same(contents(cwd), end)
  await chat.rewind(back.eventPos)
  t.same(contents(cwd), branch)
  await chat.rewind(second.pos)
  t.same([read(cwd, 'a'), read(cwd, 'b'), fs.existsSync(join(cwd, 'c'))], ['a\r\nmore\n', 'b\n', false])

  write({ 'app/a': 'the user\n' })
  t.match(named(await chat.preview(first.pos)), ['restore a!'])
  t.match(await chat.rewind(first.pos), { code: 'rewind_conflict' })
  await chat.rewind((await chat.rewind(first.pos, { force: true })).eventPos)
  t.equal(read(cwd, 'a'), 'the user\n', 'even a forced rewind loses nothing')
  t.match(await chat.rewind(first.pos, { files: false }), { code: 'nothing_to_rewind' })
  t.match(await chat.rewind(9999), { code: 'unknown_position' })
})

t.test("queued turns, the agent's own, and those of two sessions in one folder", async (t) => {
  const { root, write } = repository({ a: '' })
  const [chat, other] = [await sessionIn(root), await sessionIn(root)]
  const running = await chat.begin()
  const queued = await chat.send('Next')
  write({ one: '1' })
  t.match(await chat.rewind(running.pos), { code: 'turn_running' })
  const beside = await other.turn(() => write({ theirs: '' }))
  t.match(await other.rewind(beside.pos), { code: 'folder_busy' })
  await running.end()
  const { pos } = (await chat.events('user_message')).at(-1)
  const next = await chat.take({ ...queued, eventPos: pos })
  write({ two: '2' })
  t.match(await next.end(), { files: 1 })
  t.same(named(await chat.preview(running.pos)), ['delete one', 'delete theirs!', 'delete two'])

  write({ mine: '' })
  await sleep(300)
  const { head } = await shared.session(chat.id)
  // The agent writes before the server hears that it has begun.
  shared.child.kill('SIGSTOP')
  await next.agent.say({ type: 'turn_start' })
  await sleep(300)
  write({ own: '' })
  shared.child.kill('SIGCONT')
  await next.agent.end()
  await chat.endAfter(head)
  t.same(named(await chat.preview(head + 1)), ['delete mine!', 'delete own'], 'the snapshot came too late to tell')
})

t.test('Stop works while a message waits for its snapshot, and while a turn does', async (t) => {
  const { root, write } = repository({ a: '' })
  const chat = await sessionIn(root)
  const first = await chat.turn(() => {})
  write({ slow: '' })
  const held = await chat.send()
  await chat.command({ type: 'interrupt' })
  t.match(await chat.events('turn_end'), { 1: { reason: 'interrupted', checkpoint: { files: 0 } } })
  write({ slow: null })

  const turn = await chat.begin()
  t.notOk(prompted.has(held.id))
  t.same(await chat.preview(first.pos).then(({ uncovered }) => uncovered), undefined)
  write({ slow: '' })
  await chat.command({ type: 'interrupt' })
  await turn.agent.end('interrupted')
  t.match(await chat.endAfter(turn.pos), { checkpoint: { problem: { code: 'checkpoint_failed' } } })
  write({ slow: null })
})

t.test("an edit just after a session is made is among its changes, however slow the folder's start", async (t) => {
  const { root, write } = repository({ a: 'a\n' })
  for (const worktree of [false, true]) {
    if (!worktree) write({ slow: '' })
    const freed = sleep(worktree ? 0 : 500).then(() => fs.rmSync(join(root, 'slow'), { force: true }))
    const { id, cwd } = await shared.createSession({ cwd: root, worktree })
    fs.writeFileSync(join(cwd, 'a'), 'edited\n')
    await freed
    const { files } = await shared.call('GET', `/v1/sessions/${id}/changes`)
    t.ok(
      files.some(({ path }) => path === 'a'),
      `worktree: ${worktree}`,
    )
  }
})

t.test('a turn that ends while the server is down, and kill -9 in mid-rewind', async (t) => {
  const many = (text) => Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`many/${n + 100}`, text]))
  const { root, write } = repository({ a: 'a', b: 'b', ...many('old') })
  const chat = await sessionIn(root)
  const turn = await chat.begin()
  await shared.kill()
  write({ a: 'agent', ...many('new') })
  await turn.agent.end()
  await sleep(1000)
  write({ b: 'user' })
  await shared.start()
  await chat.endAfter(turn.pos)
  t.same(named(await chat.preview(turn.pos)).slice(0, 3), ['restore a', 'restore b!', 'restore many/100'])

  const rewind = () => chat.rewind(turn.pos, { id: 'cut', force: true })
  for (const phase of ['staging', 'applying']) {
    const before = contents(root)
    const cut = rewind().catch(() => {})
    const watcher = fs.watch(
      join(shared.data, 'checkpoints'),
      (_, name) => name.endsWith(phase) && shared.child.kill('SIGKILL'),
    )
    await Promise.all([cut, shared.exited])
    watcher.close()
    await shared.start()
    const logged = await chat.events('rewound')
    if (logged.length === 0) t.same(contents(root), before, 'nothing has happened')
    else break
  }
  t.equal((await chat.events('rewound')).length, 1, 'the next server finishes it')
  const { eventPos } = await rewind()
  t.match(await chat.events('rewound'), { length: 1, 0: { pos: eventPos, by: 'Test', checkpoint: { files: 62 } } })
  t.same([read(root, 'a'), read(root, 'many/159'), fs.readdirSync(join(root, 'many')).length], ['a', 'old', 60])
  await chat.rewind(eventPos)
  t.equal(read(root, 'b'), 'user')
})

t.test('a fork that kill -9 cuts short is removed', async (t) => {
  const { root, write } = repository({ a: 'a' })
  const chat = await sessionIn(root)
  const turn = await chat.begin()
  write({ a: 'changed' })
  for (let n = 0; n < 100; n++) await turn.agent.say({ type: 'assistant_text', text: 'long '.repeat(20_000) })
  await turn.end()
  const forks = async () =>
    (await shared.call('GET', '/v1/sessions')).sessions.filter(({ title }) => title.startsWith('Fork'))
  const cut = shared.request('POST', `/v1/sessions/${chat.id}/fork`, {}).catch(() => 'cut')
  while ((await forks()).length === 0);
  await shared.restart('SIGKILL')
  t.equal(await cut, 'cut')
  await until(async () => (await forks()).length === 0, 'the fork to go')
  t.same([read(root, 'a'), (await chat.events('user_message')).length], ['changed', 1])
})

t.test('what has no checkpoint is named, and a deleted session leaves none of its files', async (t) => {
  const home = await sessionIn(shared.home)
  const off = await home.turn(() => {})
  t.match(off.problem, { code: 'no_checkpoints', message: /^No checkpoints here: this is the home folder/ })
  t.match(await home.preview(off.pos), { files: { length: 0 }, uncovered: 1, problem: off.problem })
  t.match(await home.rewind(off.pos), { code: 'no_checkpoints' })
  await home.rewind(off.pos, { conversation: true })
  t.match(await home.events('rewound'), [{ conversation: true, files: false, uncovered: 1 }])

  const [cwd, secret] = [tempFolder(), randomBytes(300)]
  fs.writeFileSync(join(cwd, 'secret'), secret)
  fs.writeFileSync(join(cwd, 'huge'), Buffer.alloc(9e6))
  const chat = await sessionIn(cwd)
  await chat.rewind((await chat.turn(() => fs.appendFileSync(join(cwd, 'huge'), '!'))).pos)
  t.match(await chat.events('rewound'), [{ skipped: [{ path: 'huge', reason: 'too_large' }] }])
  t.match(
    (await shared.call('GET', '/v1/disk')).other.find(({ name }) => name === 'checkpoints'),
    { bytes: Number },
  )
  const folder = join(shared.data, 'checkpoints')
  const packed = deflateRawSync(secret, { level: 1 })
  const isStored = () => fs.readdirSync(folder).some((name) => fs.readFileSync(join(folder, name)).includes(packed))
  t.ok(isStored())
  t.match(await shared.request('DELETE', `/v1/sessions/${chat.id}`), { status: 204 })
  t.notOk(isStored())
})

t.test('on a full disk a turn goes on and says so, and deleting works', needsSmallDisk(), async (t) => {
  const disk = await smallDisk(t)
  const server = await disk.startServer({ onPuppet })
  const { root, write } = repository({ a: 'a' })
  const chat = await sessionIn(root, server)
  const good = await chat.turn(() => write({ a: 'good' }))
  const filler = disk.outside(join(disk.path, 'most'))
  const failed = await chat.turn(() => {
    write({ b: 'unsaved' })
    fs.writeFileSync(filler, Buffer.alloc(disk.freeBytes() - 4e6))
  })
  t.match(failed.problem, { code: 'disk_full' })
  t.match(await chat.turn(() => {}), { problem: { code: 'disk_full' } })
  t.match(await chat.events('notice'), [{ code: 'checkpoint_failed' }, { code: 'checkpoint_failed' }])
  fs.truncateSync(filler)
  t.match(await chat.rewind(good.pos, { conversation: true }), { code: 'no_checkpoints' })
  await chat.rewind(good.pos, { force: true })
  t.same([read(root, 'a'), read(root, 'b'), (await chat.events('rewound'))[0].uncovered], ['a', 'unsaved', 2])
  disk.fill()
  t.match(await server.request('DELETE', `/v1/sessions/${chat.id}`), { status: 204 })
})
