import { readFileSync } from 'node:fs'
import t from 'tap'
import { memoryStore } from '#src/client/index.js'
import { MAX_COMMAND_BYTES, MAX_FRAME_BYTES } from '#schemas/limits.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'
import { assertCurrent, connect, connectThroughProxy, textsOf, viewWhen } from './support.js'

const server = await startServer(t)

const messagesIn = async (id) =>
  (await server.transcript(id)).flatMap(({ type, text }) => (/^(user_message|message_queued)$/.test(type) ? text : []))
const commandsOf = (agent, type) => agent.commands.filter((command) => command.type === type)

t.test('what is sent offline is pending after a reload, then delivered once, open or not', async (t) => {
  const [first, second] = [await server.createSession(), await server.createSession()]
  const { client, proxy, again } = await connectThroughProxy(t, server, { store: memoryStore() })
  proxy.refuse()
  const photo = { name: 'photo.png', mime: 'image/png', data: Uint8Array.of(137, 0, 255) }
  const chat = client.open(first.id)
  chat.send('Look', { files: [photo] })
  t.match(chat.view.outbox, [{ state: 'pending', command: { text: 'Look' } }], 'it shows at once')
  chat.send('And then')
  client.command(second.id, { type: 'send', text: 'Elsewhere' })
  await client.close()

  const reloaded = again()
  const reopened = reloaded.open(first.id)
  const { outbox } = await viewWhen(reopened, (view) => view.outbox.length === 2)
  t.equal(reloaded.view.unsent, 3)
  proxy.restore()
  await viewWhen(reloaded, ({ unsent }) => unsent === 0)
  t.strictSame(await messagesIn(first.id), ['Look', 'And then'])
  t.strictSame(await messagesIn(second.id), ['Elsewhere'])
  const { items, queue } = await viewWhen(reopened, (view) => view.outbox.length === 0)
  t.strictSame([items[0].key, queue[0].key], [outbox[0].key, outbox[1].key])
  const [attachment] = (await (await server.puppet(first)).next('prompt')).attachments
  t.equal(attachment.name, 'photo.png')
  t.strictSame([...readFileSync(attachment.path)], [...photo.data])
  t.strictSame((await reloaded.blob(first.id, items[0].event.attachments[0].blob)).data, photo.data)
})

t.test('a lost ack is resent across a restart and runs once; the same text sent anew runs again', async (t) => {
  const session = await server.createSession()
  const { client, proxy } = await connectThroughProxy(t, server)
  const chat = client.open(session.id)
  await chat.ready()
  proxy.silence('down')
  const acked = chat.send('Again')
  const agent = await server.puppet(session)
  await agent.take()
  await server.restart('SIGKILL')
  proxy.cut()
  t.match(await acked, { eventPos: 2 })
  await agent.end()
  await viewWhen(chat, ({ running }) => !running)
  await chat.send('Again')
  await agent.take()
  t.strictSame(await messagesIn(session.id), ['Again', 'Again'])
  t.equal(commandsOf(agent, 'prompt').length, 2)
})

t.test("the order is the server's when clocks are hours off, and a device's own when its clock jumps", async (t) => {
  const { id } = await server.working()
  const { client, proxy, again } = await connectThroughProxy(t, server, { store: memoryStore() })
  const other = connect(t, server).open(id)
  const { now } = Date
  function sendAt(hours, chat, text) {
    Date.now = () => now() + hours * 3_600_000
    const acked = chat.send(text)
    Date.now = now
    return acked
  }
  proxy.refuse()
  const offline = client.open(id)
  sendAt(-3, offline, 'second')
  sendAt(-9, offline, 'third')
  await client.close()
  await sendAt(5, other, 'first')
  proxy.restore()
  for (const chat of [again().open(id), other]) {
    const { queue } = await viewWhen(chat, (view) => view.queue.length === 3)
    t.strictSame(
      queue.map(({ event }) => event.text),
      ['first', 'second', 'third'],
    )
  }
})

t.test('two tabs on one store lose nothing and send nothing twice', async (t) => {
  const { id } = await server.working()
  const store = memoryStore()
  const { client, proxy, again } = await connectThroughProxy(t, server, { store })
  const tabs = [client, again(), again()]
  proxy.refuse()
  const texts = ['a', 'b', 'c', 'd', 'e', 'f']
  const acks = []
  for (const [n, text] of texts.entries()) {
    await viewWhen(tabs[n % 3], () => (tabs[n % 3].wake(), tabs[n % 3].view.unsent === n))
    acks.push(tabs[n % 3].command(id, { type: 'send', text }))
  }
  await tabs.pop().close()
  proxy.restore()
  await Promise.all(acks.filter((_, n) => n % 3 !== 2))
  for (const tab of tabs) await viewWhen(tab, ({ unsent }) => unsent === 0)
  t.strictSame(await messagesIn(id), ['go', ...texts])
})

t.test('of two answers the agent gets one, and a card closes only on the word of the server', async (t) => {
  const { id, agent } = await server.working()
  const { client, proxy } = await connectThroughProxy(t, server)
  const [phone, laptop] = [client.open(id), connect(t, server).open(id)]
  await agent.ask('a')
  await agent.ask('b')
  for (const chat of [phone, laptop]) await viewWhen(chat, ({ approvals }) => approvals[1]?.answerable)

  const race = await Promise.allSettled([phone.answer('a', 'yes'), laptop.answer('a', 'no')])
  t.strictSame(
    race.flatMap(({ reason }) => reason?.code ?? []),
    ['already_resolved'],
  )
  const won = race[0].status === 'fulfilled'
  await viewWhen(phone, ({ approvals }) => approvals.length === 1)
  await t.rejects(phone.answer('b', 'maybe'), { code: 'invalid_answer' })
  t.match(phone.view.approvals, [{ answerable: true }])

  proxy.silence('down')
  const acked = phone.answer('b', 'yes')
  await viewWhen(laptop, ({ approvals }) => approvals.length === 0)
  t.match(phone.view.approvals, [{ state: 'open', answering: true, answerable: false }])
  proxy.cut()
  await acked
  for (const { view } of [phone, laptop])
    t.match(view.items.slice(1), [{ state: won ? 'allowed' : 'denied' }, { state: 'allowed', stamp: { by: 'Test' } }])
  await until(() => commandsOf(agent, 'answer').length >= 2)
  t.strictSame(
    commandsOf(agent, 'answer').map(({ optionId }) => optionId),
    [won ? 'yes' : 'no', 'yes'],
  )
})

t.test('a Stop that was pressed offline spares a later turn, and one that is current does not', async (t) => {
  const { id, agent } = await server.working()
  const { client, proxy } = await connectThroughProxy(t, server)
  const chat = client.open(id)
  await chat.ready()
  proxy.refuse()
  const late = chat.interrupt()
  t.ok(chat.view.stopping)
  await server.command(id, { type: 'send', id: 'next', text: 'Next' })
  await agent.end()
  await agent.take()
  proxy.restore()
  await late
  await assertCurrent(t, server, chat)
  t.notOk(chat.view.stopping)
  await chat.interrupt()
  t.equal((await server.session(id)).status, 'stopping')
})

t.test('a message that does not fit a frame arrives whole', async (t) => {
  const session = await server.createSession()
  const chat = connect(t, server).open(session.id)
  const text = '語'.repeat(MAX_FRAME_BYTES / 2)
  await chat.send(text)
  t.ok((await (await server.puppet(session)).next('prompt')).text === text)
  await chat.loadWhole((await viewWhen(chat, ({ items }) => items[0])).items[0].event)
  t.ok(textsOf(chat.view, 'user_message')[0] === text)
})

t.test('a refused message is kept with its cause, to retry or discard', async (t) => {
  const { id } = await server.working()
  const store = memoryStore()
  const client = connect(t, server, { store })
  const chat = client.open(id)
  chat.send('', { id: 'empty' })
  chat.send('x'.repeat(MAX_COMMAND_BYTES), { id: 'huge' })
  await chat.send('Fine')
  await client.close()

  const reloaded = connect(t, server, { store })
  const { outbox } = await viewWhen(reloaded.open(id), (view) => view.live)
  const causes = outbox.map(({ state, problem }) => `${state}: ${problem.code}`)
  t.strictSame(causes, ['refused: empty_message', 'refused: too_large'])
  await t.rejects(reloaded.retry('empty'), { code: 'empty_message' })
  for (const entry of outbox) reloaded.discard(entry.id)
  await reloaded.close()
  t.notMatch((await store.keys('')).join(), /outbox/)
  t.strictSame(await messagesIn(id), ['go', 'Fine'])
})

t.test('a store that fails does not stop a message', async (t) => {
  const { id } = await server.createSession()
  const fail = () => Promise.reject(new Error('Quota exceeded'))
  const store = { get: fail, set: fail, delete: fail, keys: fail }
  const { client, proxy } = await connectThroughProxy(t, server, { store })
  proxy.refuse()
  const chat = client.open(id)
  const acked = chat.send('Still')
  await viewWhen(chat, ({ outbox }) => outbox[0].unsaved)
  proxy.restore()
  await acked
  t.strictSame(await messagesIn(id), ['Still'])
})
