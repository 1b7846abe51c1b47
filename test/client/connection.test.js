import t from 'tap'
import WebSocket from 'ws'
import { Client, memoryStore, pair } from '#src/client/index.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'
import { connect, connectThroughProxy, viewWhen } from './support.js'

const server = await startServer(t, { flags: { publicUrl: 'https://holdfast.example/x/y' } })
const NEVER = 600_000

/** An open conversation whose link has gone silent, and which has since missed a message. */
async function silenced(t, timing) {
  const { id } = await server.createSession()
  const { client, proxy } = await connectThroughProxy(t, server, { timing: { grace: NEVER, ...timing } })
  const chat = client.open(id)
  await chat.ready()
  const connections = new Set()
  chat.subscribe(({ connection }) => connections.add(connection))
  proxy.silence()
  await server.command(id, { type: 'send', id: 'missed', text: 'Missed' })
  return { client, proxy, chat, connections, caughtUp: () => viewWhen(chat, ({ head }) => head >= 3) }
}

t.test('a link that goes silent is replaced, and so short a drop is not "offline"', async (t) => {
  const { connections, caughtUp } = await silenced(t, { silence: 400 })
  await caughtUp()
  t.strictSame(
    [...connections].sort((a, b) => a.localeCompare(b)),
    ['connecting', 'open'],
  )
})

t.test('a page that wakes does not trust its socket', async (t) => {
  const { client, caughtUp } = await silenced(t, { silence: NEVER })
  client.wake()
  t.match(await caughtUp(), { live: true })
})

t.test('a command that gets no answer ends the wait for a silent link', async (t) => {
  const { chat } = await silenced(t, { silence: NEVER, reply: 300 })
  t.match(await chat.send('Anyone?'), { eventPos: 4 })
})

t.test('a connect that hangs is given up, and a long drop is "offline" with its cause', async (t) => {
  const { id } = await server.createSession()
  const { client, proxy } = await connectThroughProxy(t, server, { timing: { connect: 400, grace: 50 } })
  proxy.hang()
  const chat = client.open(id)
  const view = await viewWhen(chat, ({ connection }) => connection === 'offline' && proxy.accepted > 0)
  t.match(view, { loading: false, problem: { code: 'unreachable' } })
  proxy.restore()
  t.match(await viewWhen(chat, ({ live }) => live), { connection: 'open', problem: undefined })
})

t.test('a refused token stops the client, which asks to pair and keeps its outbox for then', async (t) => {
  const { id } = await server.createSession()
  const store = memoryStore()
  let attempts = 0
  class Counted extends WebSocket {
    attempt = attempts++
  }
  const client = connect(t, { url: server.url, token: 'old' }, { store, WebSocket: Counted })
  const [chat, list] = [client.open(id), client.watchSessions()]
  await t.rejects(chat.send('Kept'), { code: 'unauthorized' })
  t.match(
    [client.view, chat.view, list.view],
    [{ unpaired: true }, { connection: 'unpaired' }, { connection: 'unpaired' }],
  )

  const before = attempts
  client.wake()
  await t.rejects(client.open(id).ready(), { code: 'unauthorized' })
  await t.rejects(client.server(), { code: 'unauthorized' })
  t.equal(attempts, before)

  await viewWhen(connect(t, server, { store }).open(id), ({ items }) => items[0]?.event.text === 'Kept')
})

t.test('a device pairs under a sub-path, is announced, and leaves nothing behind when it unpairs', async (t) => {
  const owner = connect(t, server)
  await viewWhen(owner.watchSessions(), ({ live }) => live)
  const url = `${server.url}/x/y/`
  await t.rejects(pair({ url, code: 'wrong', name: 'Phone' }), { code: 'invalid_code' })
  const { token, device } = await pair({ url, code: (await owner.createPairingCode()).code, name: 'Phone' })
  await viewWhen(owner, ({ addedDevices }) => addedDevices.some(({ id }) => id === device.id))

  const store = memoryStore()
  await store.set('another server', 1)
  const phone = connect(t, { url, token }, { store })
  const chat = phone.open((await server.createSession()).id)
  await t.rejects(chat.send(''))
  await viewWhen(phone.watchSessions(), ({ live }) => live)
  t.equal(await phone.unpair(), true)
  await phone.close()
  t.strictSame(await store.keys(''), ['another server'])
  t.match(phone.view, { unpaired: true, unsent: 0 })
  t.notMatch(JSON.stringify(await owner.devices()), device.id)
})

t.test('an answer that is empty, cut or has no token does not pair', async (t) => {
  const answered = (body, status) =>
    pair({ url: server.url, code: 'code', name: 'Phone', fetch: async () => new Response(body, { status }) })
  await t.rejects(answered('', 201), { code: 'unreachable', retry: true })
  await t.rejects(answered('{"token":"ab', 201), { code: 'bad_response' })
  await t.rejects(answered(null, 204), { code: 'bad_response' })
  await t.rejects(answered('{}', 200), { code: 'bad_response' })
})

t.test('a deleted session is "gone", whether it was open or not', async (t) => {
  const { id } = await server.createSession()
  const client = connect(t, server)
  const chat = client.open(id)
  await chat.ready()
  await client.deleteSession(id)
  await viewWhen(chat, ({ connection }) => connection === 'gone')
  await t.rejects(client.open(id).ready(), { code: 'session_not_found' })
  await t.rejects(chat.send('Late'), { code: 'session_not_found' })
})

t.test('the list is paged and live, catches up after a drop, and opens offline', async (t) => {
  const { id: waiting, agent } = await server.working()
  const made = await Promise.all(Array.from({ length: 101 }, () => server.createSession({ cwd: server.home })))
  const { client, proxy, again } = await connectThroughProxy(t, server, { store: memoryStore() })
  const list = client.watchSessions()
  t.match(await viewWhen(list, ({ live }) => live), { sessions: { length: 100 }, more: true })
  await list.loadMore()
  const total = (await server.call('GET', '/v1/sessions?limit=1000')).sessions.length
  t.match(list.view, { sessions: { length: total }, more: false })

  await client.command(made[0].id, { type: 'configure', archived: true })
  await agent.ask('a')
  await viewWhen(list, ({ sessions }) => sessions[0].id === waiting && sessions.length === total - 1)
  proxy.refuse()
  await server.call('DELETE', `/v1/sessions/${made[1].id}`)
  proxy.restore()
  await viewWhen(list, ({ live, sessions }) => live && sessions.length === total - 2)
  t.match(await viewWhen(client.watchSessions({ archived: true }), ({ live }) => live), {
    sessions: [{ id: made[0].id }],
  })

  const narrowed = await viewWhen(client.watchSessions({ status: 'waiting' }), ({ live }) => live)
  t.ok(narrowed.sessions.length > 0 && narrowed.sessions.every(({ status }) => status === 'waiting'))

  await client.close()
  proxy.refuse()
  const reloaded = again()
  const offline = await viewWhen(reloaded.watchSessions(), ({ loading }) => !loading)
  t.match(offline, { live: false, sessions: { length: 100, 0: { id: waiting } } })
  t.equal(await until(() => reloaded.view.lastSeen), client.view.lastSeen)
})

t.test('the copy is saved as soon as the link drops, for an app that is killed right then', async (t) => {
  const { id } = await server.working()
  const { client, proxy, again } = await connectThroughProxy(t, server, { store: memoryStore() })
  const sources = (from) => [from.watchSessions(), from.open(id)]
  const shown = sources(client)
  for (const source of shown) await viewWhen(source, ({ live }) => live)
  proxy.refuse()
  for (const source of shown) await viewWhen(source, ({ live }) => !live)
  const [list, chat] = await Promise.all(sources(again()).map((source) => viewWhen(source, ({ loading }) => !loading)))
  t.strictSame(list.sessions, shown[0].view.sessions.slice(0, 100))
  t.strictSame(chat.events, shown[1].view.events)
})

t.test('each helper reaches its route', async (t) => {
  const client = connect(t, server)
  const { id } = await client.createSession({ agent: 'puppet', cwd: server.home })
  t.match(await client.session(id), { cwd: server.home })
  t.match(await client.controls(id), { steer: true })
  t.match(await client.server(), { agents: Array })
  t.match(await client.folder({ path: server.home }), { path: server.home })
  t.match(await client.recentFolders(), { folders: [{ path: server.home }] })
  t.match(await client.addresses(), { lanOpen: false })
  t.match(await client.upload(id, { mime: 'application/json', data: Buffer.from('{') }), { bytes: 1 })
  await t.rejects(client.setPublicUrl('nonsense'), { code: 'invalid_url', status: 400 })
})

t.test('a wrong set-up is named', async (t) => {
  t.throws(() => new Client({ url: 'example.com', token: '' }), { code: 'bad_url' })
  const chat = connect(t, { url: server.url, token: 'two words' }).open('s')
  await t.rejects(chat.ready(), { code: 'no_socket' })
})
