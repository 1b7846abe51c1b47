// What a user does through one member to another's sessions and machine. Each test goes on from the one before.
import t from 'tap'
import { createHash, randomBytes, randomUUID } from 'node:crypto'
import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { variablesFor } from '../cli/support.js'
import { needsTmux, openTerminal } from '../cli/tmux.js'
import { needsPostgres, startFleet } from '../support/fleet.js'
import { repository } from '../support/repository.js'
import { holdfast } from '../support/server.js'
import { until } from '../support/wait.js'

const sha = (bytes) => createHash('sha256').update(bytes).digest('hex')
const bytesOf = async (response) => Buffer.from(await response.arrayBuffer())
const send = (text, fields) => ({ type: 'send', id: text, text, ...fields })
const upload = async (server, id, body) =>
  (
    await server.fetch(`/v1/sessions/${id}/blobs`, { method: 'POST', body, headers: { 'content-type': 'image/png' } })
  ).json()

t.test('through another member', needsPostgres(), async (t) => {
  const { members, query } = await startFleet(t, ['laptop', 'cloud', 'desk'])
  const [laptop, cloud, desk] = members
  const seen = (name, away) =>
    Promise.all(
      [cloud, desk].map((server) =>
        until(
          async () => {
            const { fleet } = await server.call('GET', '/v1/server')
            return fleet.members.some((member) => member.name === name && !!member.away === away)
          },
          `${name} to be ${away ? 'away' : 'there'}`,
        ),
      ),
    )
  await seen('laptop', false)
  const big = randomBytes(9_000_000)
  const { root, write, git } = repository({ 'a.txt': 'one\n' })
  git('config', 'user.name', 'Test')
  git('config', 'user.email', 'test@example.com')
  const request = { id: randomUUID(), machine: 'laptop', agent: 'puppet', cwd: root }
  const { id } = request
  const path = `/v1/sessions/${id}`
  const messages = async () =>
    (await laptop.transcript(id)).flatMap(({ type, text }) => (type === 'user_message' ? text : []))

  await t.test('a session is made on a named machine, once', async (t) => {
    t.match(await cloud.call('GET', '/v1/server?machine=laptop'), { machine: 'laptop' })
    t.match(await cloud.call('GET', '/v1/folders?machine=laptop'), { path: laptop.home })
    t.match(await cloud.call('GET', `/v1/repository?machine=laptop&path=${root}`), { branches: [String] })
    t.match(await cloud.request('GET', '/v1/folders?machine=nas'), { status: 404, body: { code: 'unknown_machine' } })
    t.equal((await cloud.request('GET', '/v1/disk?machine=laptop&machine=desk')).status, 400)
    t.match(await cloud.request('POST', '/v1/sessions', { ...request, agent: 'x' }), {
      body: { code: 'unknown_agent' },
    })
    t.match(await cloud.request('POST', '/v1/sessions', request), { status: 201, body: { id, machine: 'laptop' } })
    t.match(await cloud.session(id), { machine: 'laptop' }, 'it can be read at once')
    await desk.session(id)
    t.match(await desk.call('POST', '/v1/sessions', { ...request, machine: undefined }), { id, machine: 'laptop' })
    const made = await holdfast(['new', root, '--machine', 'laptop', '--agent', 'demo', '--json', '--data', cloud.data])
    t.match(JSON.parse(made.stdout), { machine: 'laptop', cwd: root })
  })

  await t.test("commands keep their order, get the owner's own answer, and take effect once", async (t) => {
    const client = await cloud.attach(id)
    const acks = await Promise.all(['first', 'second\0', 'third'].map((text) => client.command(send(text))))
    t.same(
      acks.map(({ eventPos }) => eventPos),
      [2, 4, 5],
    )
    t.match(
      (await cloud.transcript(id)).filter(({ text }) => text),
      [{ text: 'first', by: 'Test' }, { text: 'second\0' }, { text: 'third' }],
    )
    for (const server of members) t.same((await server.command(id, send('first'))).body, acks[0], server.name)
    t.match(await client.send(' '), { type: 'error', code: 'empty_message' })
    for (const messageId of ['second\0', 'third']) await client.command({ type: 'cancel', messageId })

    const agent = await laptop.puppet({ cwd: root })
    await agent.take()
    await agent.ask('card')
    await client.status('waiting')
    const answer = { type: 'answer', approvalId: 'card', optionId: 'yes' }
    const answers = await Promise.all([cloud, desk].map((server) => server.command(id, { ...answer, id: server.name })))
    t.same(new Set(answers.map(({ status }) => status)), new Set([200, 409]))
    write({ 'a.txt': 'two\n' })
    await agent.end()
    await client.status('idle')
    t.same(await messages(), ['first'])
  })

  await t.test("the owner's disk is reached, and no body stays in the database", async (t) => {
    t.match((await cloud.call('GET', `${path}/changes`)).files, [{ path: 'a.txt' }])
    t.match(await cloud.command(id, { type: 'rewind', id: 'undo', to: 2, conversation: false }), { status: 200 })
    t.equal(readFileSync(join(root, 'a.txt'), 'utf8'), 'one\n')
    write({ 'b.txt': 'new\n' })
    await cloud.call('POST', `${path}/git`, { id: 'commit', action: 'commit', message: 'From afar' })
    t.match((await cloud.transcript(id)).at(-1), { code: 'git_action', values: { by: 'Test', subject: 'From afar' } })

    write({ 'big.bin': big })
    const raw = `${path}/raw?path=big.bin`
    t.equal(sha(await bytesOf(await cloud.fetch(raw))), sha(big))
    const part = await cloud.fetch(raw, { headers: { range: 'bytes=5-14' } })
    t.same(
      [part.status, part.headers.get('content-range'), await bytesOf(part)],
      [206, 'bytes 5-14/9000000', big.subarray(5, 15)],
    )
    t.match(part.headers.get('content-security-policy'), 'sandbox')
    const { blob } = await upload(cloud, id, big)
    t.equal(statSync(join(laptop.data, 'blobs', id, blob)).size, big.length)
    t.match(await upload(cloud, id, Buffer.alloc(33 * 2 ** 20)), { code: 'too_large' })

    const fork = await cloud.call('POST', `${path}/fork`)
    t.match(await cloud.session(fork.id), { machine: 'laptop' })
    await cloud.call('DELETE', `/v1/sessions/${fork.id}`)

    const refused = { status: 409, body: { code: 'needs_own_address' } }
    t.match(await cloud.request('GET', `${path}/terminal`), refused)
    t.same(await cloud.call('GET', `${path}/previews`), { previews: [] }, 'the app learns whether to offer one')
    t.match(await cloud.request('POST', `${path}/previews`, { port: 3000 }), refused)
    await until(async () => (await query('SELECT FROM packets')).length === 0, 'the packets to go')
    t.same(await query('SELECT FROM commands WHERE command IS NOT NULL OR summary IS NOT NULL'), [])
  })

  await t.test('costs are those of every member', async (t) => {
    const { costs } = JSON.parse((await holdfast(['costs', '--json', '--data', cloud.data])).stdout)
    t.same(new Set(costs.map(({ server }) => server)), new Set(['laptop']))
  })

  const doomed = await cloud.createSession({ machine: 'laptop' })

  await t.test('while the owner is away, messages wait on every device, and run once when it is back', async (t) => {
    const watcher = await desk.attach(id)
    await laptop.stop()
    await seen('laptop', true)
    const picture = randomBytes(1_200_000)
    const { blob } = await upload(cloud, id, picture)
    const withFile = send('look', { attachments: [{ blob, name: 'a.png' }] })
    for (const command of [send('never mind'), withFile, send('lost file', { attachments: [{ blob: 'none' }] })])
      t.same(await cloud.command(id, command), { status: 200, body: { type: 'ack', id: command.id } })
    await desk.command(id, withFile)
    const { attachments } = await desk.call('GET', `/v1/fleet/waiting?session=${id}&id=look`)
    t.equal(sha(await bytesOf(await desk.fetch(`${path}/blobs/${attachments[0].blob}`))), sha(picture))
    t.match(await desk.command(id, send('first')), { body: { eventPos: 2 } }, 'one that has run does not wait')
    await desk.command(id, { type: 'cancel', id: 'cancel', messageId: 'never mind' })
    t.match(await cloud.command(id, send('never mind')), { body: { code: 'message_cancelled' } })
    await desk.command(id, { type: 'configure', id: 'rename', title: 'Renamed' })
    const answer = { type: 'answer', id: 'late', approvalId: 'card', optionId: 'yes' }
    t.match(await cloud.command(id, answer), { status: 409, body: { code: 'machine_away' } })
    t.match(await cloud.request('GET', `${path}/changes`), { status: 503, body: { code: 'machine_away', retry: true } })
    await until(async () => (await cloud.session(id)).title === 'Renamed', 'the new title')
    t.match((await cloud.session(id)).waiting, [
      { text: 'look', attachments: 1 },
      { text: 'lost file' },
      { type: 'configure' },
    ])
    t.match((await cloud.session(id)).problem, { code: 'machine_away', message: /2 messages.*lost file/ })
    watcher.ws.close()

    t.match(await cloud.request('DELETE', `/v1/sessions/${doomed.id}`), { status: 202, body: { code: 'machine_away' } })
    const { stdout } = await holdfast(['fleet', '--data', cloud.data])
    t.match(stdout, /cloud \(this one\) +here[^]*laptop +away, seen .* 2 +0 +4 /)
    t.match(await (await cloud.fetch('/metrics')).text(), 'holdfast_fleet_waiting_commands{member="laptop"} 4')

    await t.test('a terminal shows them, and takes one back', needsTmux, async (t) => {
      await desk.command(id, send('typo'))
      const terminal = await openTerminal(t, { env: variablesFor(cloud.data) })
      await terminal.enter(`holdfast attach ${id}`)
      await terminal.shows('Waits for laptop: typo')
      await terminal.enter('/cancel')
      await until(async () => (await cloud.session(id)).waiting.length === 3, 'the cancel')
      t.notMatch(JSON.stringify((await cloud.session(id)).waiting), 'typo')
    })

    await laptop.start()
    await until(async () => !(await cloud.session(id)).waiting, 'nothing to wait')
    await laptop.command(id, withFile)
    t.match(await laptop.command(id, send('never mind')), { body: { code: 'message_cancelled' } })
    t.same(await messages(), ['first', 'look'])
    t.equal(sha(await bytesOf(await cloud.fetch(`${path}/blobs/${blob}`))), sha(picture))
    const refusals = (await cloud.transcript(id)).filter(({ code }) => code === 'command_refused')
    t.match(refusals, { length: 1, 0: { text: 'lost file', values: { error: 'unknown_blob', words: 'lost file' } } })
    t.match(await laptop.session(id), { title: 'Renamed' })
    t.same(await query('SELECT FROM uploads'), [])
  })

  await t.test('a command whose owner dies with it in hand still takes effect once', async (t) => {
    await seen('laptop', false)
    process.kill(laptop.pid, 'SIGSTOP')
    const sent = cloud.command(id, send('in flight'))
    await until(async () => (await query('SELECT FROM commands WHERE command IS NOT NULL')).length > 0, 'its row')
    await laptop.restart('SIGKILL')
    t.equal((await sent).status, 200)
    t.equal((await cloud.transcript(id)).filter((event) => event.id === 'in flight').length, 1)
  })

  await t.test('a new task waits for it too, can be taken back, and starts once or says why not', async (t) => {
    await laptop.stop()
    await seen('laptop', true)
    const task = (text, fields) => ({ id: randomUUID(), machine: 'laptop', agent: 'demo', cwd: root, text, ...fields })
    const tasks = [
      task('Add taxes', { worktree: true }),
      task('Lost', { cwd: join(root, 'gone') }),
      task('Never mind'),
      task('Deleted'),
      task(undefined, { mode: 'none' }),
    ]
    const [good, lost, cancelled, deleted, empty] = tasks
    for (const each of tasks)
      t.match(await cloud.request('POST', '/v1/sessions', each), { status: 201, body: { id: each.id, away: true } })
    const waiting = { machine: 'laptop', title: 'Add taxes', head: 0, waiting: { length: 1, 0: { text: 'Add taxes' } } }
    t.match(await desk.call('POST', '/v1/sessions', good), waiting, 'a repeat through another member')
    t.match(await desk.request('POST', '/v1/sessions', { ...good, cwd: '/' }), { body: { code: 'id_in_use' } })
    t.match(await desk.request('POST', '/v1/sessions', task(' ')), { body: { code: 'empty_message' } })
    t.same(await desk.transcript(good.id), [])
    t.equal((await desk.fetch(`/v1/sessions/${good.id}/export`)).status, 200)
    t.match((await desk.call('GET', '/v1/search?q=taxes')).results, [{ sessionId: good.id }], 'its title is found')
    const watcher = await desk.attach(good.id)
    await desk.command(cancelled.id, { type: 'cancel', id: 'cancel', messageId: cancelled.id })
    await desk.call('DELETE', `/v1/sessions/${deleted.id}`)
    t.equal((await desk.request('POST', '/v1/sessions', deleted)).status, 404, 'a late repeat does not bring it back')
    const { code } = await cloud.call('POST', '/v1/pairing-codes')
    const { token, device } = await cloud.call('POST', '/v1/pair', { code, name: 'Stolen' })
    const revoked = task('From a lost phone', { worktree: true })
    t.equal((await cloud.request('POST', '/v1/sessions', revoked, token)).status, 201)
    await cloud.call('DELETE', `/v1/devices/${device.id}`)
    await until(async () => !(await cloud.session(revoked.id)).waiting, 'the revocation to spread')
    const file = join(root, 'b.txt')
    const run = ['run', 'With a file', '--machine', 'laptop', '--folder', root, '--attach', file, '--data', cloud.data]
    const ran = await holdfast(run)
    t.match(ran, { code: 0, stderr: 'laptop is away' })
    const withFile = { id: ran.stdout.trim() }

    await laptop.start()
    await seen('laptop', false)
    const made = [good, revoked, lost, cancelled, empty, withFile]
    const open = () => query('SELECT FROM commands WHERE command IS NOT NULL')
    await until(async () => (await open()).length === 0, 'nothing to wait')
    const eventsOf = async ({ id }, type) => (await laptop.transcript(id)).filter((event) => event.type === type)
    await until(async () => (await eventsOf(good, 'user_message')).length > 0, 'its worktree')
    t.match(await cloud.call('POST', '/v1/sessions', good), { branch: /add-taxes/ })
    t.match(await eventsOf(good, 'user_message'), { length: 1, 0: { text: 'Add taxes', by: 'Test' } })
    await until(() => watcher.events.some(({ type }) => type === 'user_message'), 'an open page to see it start')
    watcher.ws.close()
    await until(async () => (await eventsOf(withFile, 'user_message')).length > 0, 'the one with a file')
    t.match(await eventsOf(withFile, 'user_message'), [{ attachments: [{ name: 'b.txt', bytes: 4 }] }])
    t.match(await laptop.session(cancelled.id), { head: 1 })
    t.equal((await laptop.request('GET', `/v1/sessions/${deleted.id}`)).status, 404)
    const told = { code: 'command_refused', values: { words: 'Lost', detail: 'There is no folder' } }
    t.match(await eventsOf(lost, 'notice'), { length: 1, 0: told })
    t.match(await laptop.session(lost.id), { outcome: 'error' })
    await desk.call('GET', '/v1/search?q=taxes')
    t.notMatch(desk.output, 'index_damaged')
    t.match(await laptop.session(revoked.id), { outcome: 'error', cwd: root }, 'a revoked device gets no worktree')
    t.match(await cloud.command(revoked.id, send('Go on')), { body: { message: 'has been revoked' } })
    t.match(await eventsOf(empty, 'notice'), { length: 1, 0: { values: { error: 'unknown_mode' } } })
    t.match(await cloud.command(empty.id, send('Go on')), { body: { code: 'start_refused', message: 'no such mode' } })
    for (const each of made) await cloud.call('DELETE', `/v1/sessions/${each.id}`)
  })

  await t.test('a session is deleted, and a member is forgotten only when it is away', async (t) => {
    await seen('laptop', false)
    t.equal((await cloud.request('DELETE', path)).status, 204)
    for (const server of [cloud, laptop]) t.equal((await server.request('GET', path)).status, 404)
    const forget = () => holdfast(['fleet', 'forget', 'laptop', '--data', cloud.data])
    t.match(await forget(), { code: 1, stderr: 'laptop is running' })
    await laptop.stop()
    await seen('laptop', true)
    t.match(await forget(), { code: 0, stderr: 'Forgot laptop, with the copies of its 1 session.' })
    t.same((await cloud.call('GET', '/v1/sessions')).sessions, [])
  })
})
