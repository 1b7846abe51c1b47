import '../support/fresh-build.js'
import t from 'tap'
import { memoryStore } from '#src/client/index.js'
import { until } from '../support/wait.js'
import { connect, envelope, event, init, startPeer, viewWhen } from './support.js'

const text = (pos) => event(pos, 'assistant_text', { id: `t${pos}`, text: 'Hello' })

t.test('unknown types, fields and values are survived on one connection, and kept in the cache', async (t) => {
  const peer = await startPeer(t)
  const store = memoryStore()
  const client = connect(t, peer, { store })
  const chat = client.open('s')
  const novelties = (pos) => [
    event(pos, 'hologram', { id: 7, text: { deep: [] } }),
    event(pos + 1, 'notice', { level: 'cosmic', code: 'new', text: 'Look', colour: 'red' }),
    event(pos + 2, 'turn_end', { reason: 'paused' }),
    { type: 'text_delta', id: 'd', kind: 'song', text: 'la' },
    { type: 'weather', sunny: true },
  ]
  const { say, socket } = await peer.socket(0)
  say(envelope([init, ...novelties(2)], { codec: 'none', session: { id: 's', status: 'dreaming', running: false } }))
  for (const junk of ['not json', 'null', '[]', '{"type":5}', Buffer.from([0, 255])]) socket.send(junk)
  say({ type: 'error', code: 'new', message: 'About no command' }, ...novelties(5), text(8), event(9, 'hologram'))

  const view = await viewWhen(chat, ({ head }) => head === 9)
  const kinds = view.items.map(({ kind }) => kind)
  t.strictSame(kinds, ['notice', 'turn_end', 'notice', 'turn_end', 'assistant_text'])
  t.match(view, { live: true, drafts: { length: 0 } })
  t.equal(peer.sockets.length, 1)

  await client.close()
  const again = connect(t, peer, { store }).open('s')
  t.match((await peer.socket(1)).url, /\?after=9-1009$/)
  t.strictSame(again.view.events, view.events)
})

t.test('a skipped event makes the client resume from the last one that it has', async (t) => {
  const peer = await startPeer(t)
  const chat = connect(t, { ...peer, url: `${peer.url}/x/y/` }).open('s')
  const first = await peer.socket(0)
  t.equal(first.url, '/x/y/v1/sessions/s/socket?tail=131072')
  first.say(envelope([init, text(2)]), text(4))
  const second = await peer.socket(1)
  t.equal(second.url, '/x/y/v1/sessions/s/socket?after=2-1002')
  second.say(envelope([text(3), text(4)], { resumed: true }))
  t.equal((await viewWhen(chat, ({ head }) => head === 4)).items.length, 3)
})

t.test('an unknown close code reconnects, unless it is from 4400 to 4499', async (t) => {
  const peer = await startPeer(t)
  const chat = connect(t, peer).open('s')
  ;(await peer.socket(0)).socket.close(4500)
  ;(await peer.socket(1)).socket.close(4477, 'Moved away')
  await t.rejects(chat.ready(), { code: 'refused', message: 'Moved away' })
  t.equal(chat.view.connection, 'closed')
})

t.test('only Stop is sent before the last envelope, and the rest one at a time', async (t) => {
  const posted = []
  const peer = await startPeer(t, (_, body) => {
    posted.push(JSON.parse(body))
    return { json: { type: 'ack', id: posted.at(-1).id } }
  })
  const chat = connect(t, peer).open('s')
  const { say, commands } = await peer.socket(0)
  say(envelope([init], { last: false }))
  chat.send('one', { id: 'one' })
  chat.send('two', { id: 'two' })
  await chat.interrupt()
  t.match(posted, { length: 1, 0: { type: 'interrupt' } })
  t.strictSame(commands, [])

  say(envelope([], { seq: 1 }))
  await until(() => commands.length > 0)
  say(text(2))
  await viewWhen(chat, ({ head }) => head === 2)
  t.strictSame(commands, [{ type: 'send', id: 'one', text: 'one' }])
  say({ type: 'ack', id: 'one', eventPos: 3, receipt: 'new' })
  await until(() => commands.length === 2)
  t.match(chat.view.outbox, [{ state: 'sent' }, { state: 'pending' }])
})

t.test('a message that is put off holds back later messages, but not a cancel', async (t) => {
  const taken = []
  let full = true
  const peer = await startPeer(t, (_, body) => {
    const { id, type } = JSON.parse(body)
    if (id === 'one' && full) return { status: 429, json: { code: 'queue_full', message: 'Full', retry: true } }
    taken.push(type === 'send' ? id : type)
    return { json: { type: 'ack', id } }
  })
  const client = connect(t, peer)
  const sends = ['one', 'two'].map((id) => client.command('s', { type: 'send', id, text: id }))
  await client.command('s', { type: 'cancel', messageId: 'old' })
  t.match(client.view.outbox[0], { state: 'pending', problem: { code: 'queue_full' } })
  full = false
  await Promise.all(sends)
  t.strictSame(taken, ['cancel', 'one', 'two'])
})

t.test("a proxy's own pages neither lose a message nor unpair the device", async (t) => {
  const pages = [502, 401, 200].map((status) => ({ status, text: '<html>Sign in</html>' }))
  pages.push({ status: 200, text: '' })
  const peer = await startPeer(t, () => pages.shift() ?? { json: { type: 'ack', id: 'm', eventPos: 2 } })
  const client = connect(t, peer)
  t.match(await client.command('s', { type: 'send', id: 'm', text: 'Hi' }), { eventPos: 2 })
  t.match(client.view, { unpaired: false, unsent: 0 })
})

t.test('changes that come while the list is fetched are not undone by it', async (t) => {
  const session = (id, updatedAt, status = 'idle') => ({ id, updatedAt, status, archived: false })
  let release
  const peer = await startPeer(t, () => new Promise((resolve) => (release = resolve)))
  const client = connect(t, peer)
  const list = client.watchSessions()
  const { say } = await peer.socket(0)
  await until(() => release)
  const added = { type: 'device_added', device: { id: 'd', name: 'Tablet' } }
  say({ type: 'session_state', session: session('a', 1, 'waiting') }, { type: 'session_deleted', id: 'b' })
  say({ type: 'weather' }, added, added)
  await viewWhen(client, ({ addedDevices }) => addedDevices.length > 0)
  release({ json: { sessions: [session('c', 3, 'dreaming'), session('b', 2), session('a', 1)] } })
  const { sessions } = await viewWhen(list, ({ live }) => live)
  t.strictSame(sessions, [session('a', 1, 'waiting'), session('c', 3, 'dreaming')])
  t.strictSame(client.view.addedDevices, [added.device])
})

t.test('listeners are told once for a batch', async (t) => {
  const peer = await startPeer(t)
  const due = []
  const chat = connect(t, peer, { schedule: (run) => due.push(run) }).open('s')
  const heads = []
  chat.subscribe(({ head }) => heads.push(head))
  ;(await peer.socket(0)).say(envelope([init]), text(2), text(3), text(4))
  await viewWhen(chat, ({ head }) => head === 4)
  for (const run of due) run()
  t.strictSame(heads, [4])
})
