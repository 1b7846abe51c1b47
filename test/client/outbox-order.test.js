import t from 'tap'
import { memoryStore } from '#src/client/index.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'
import { connect, connectThroughProxy, viewWhen } from './support.js'

const server = await startServer(t)

const textsIn = async (id, wanted) =>
  (await server.transcript(id)).flatMap(({ type, text }) => (type === wanted ? text : []))
const drained = (client) => viewWhen(client, ({ outbox }) => outbox.length === 0)

async function openWorking(t) {
  const { id, agent } = await server.working()
  const link = await connectThroughProxy(t, server, { store: memoryStore() })
  const chat = link.client.open(id)
  await chat.ready()
  return { id, agent, chat, ...link }
}

t.test('a Stop that was pressed offline holds the messages before it, from any tab, and undoes a Resume', async (t) => {
  const { id, agent, chat, client, proxy, again } = await openWorking(t)
  proxy.refuse()
  const tab = again()
  tab.command(id, { type: 'send', text: 'From another tab' })
  await tab.close()
  chat.send('From this one')
  chat.resumeQueue()
  const stopped = chat.interrupt()
  await viewWhen(client, ({ unsent }) => unsent === 2)
  // The worst order: the turn has ended before any message is there.
  const { command } = client.view.outbox.at(-1)
  await server.command(id, command)
  await agent.end()
  await until(async () => !(await server.session(id)).running)
  proxy.restore()
  await stopped
  await drained(client)
  t.match(await server.session(id), { running: false, queueHeld: true })
  t.strictSame(await textsIn(id, 'user_message'), ['go'])
  t.equal((await textsIn(id, 'message_queued')).length, 2)
})

t.test('a message with no ack is withdrawn on the server, across a reload, whether it arrived or not', async (t) => {
  const { id, chat, client, proxy, again } = await openWorking(t)
  proxy.silence('down')
  chat.send('Arrived', { id: 'arrived' })
  chat.send('Never left', { id: 'stayed' })
  await until(async () => (await textsIn(id, 'message_queued')).length > 0)
  proxy.refuse()
  client.discard('arrived')
  chat.cancel('stayed')
  t.match(chat.view.outbox, [{ cancelling: true }, { cancelling: true }])
  await client.close()

  proxy.restore()
  const reloaded = again()
  const { queue } = await viewWhen(reloaded.open(id), (view) => view.live && reloaded.view.outbox.length === 0)
  t.strictSame([queue, reloaded.view.refused], [[], []])
  t.strictSame(await textsIn(id, 'message_queued'), ['Arrived'])
})

t.test('a cancel, an answer and a setting that are refused after a reload are kept, with their words', async (t) => {
  const { id, agent, chat, client, proxy, again } = await openWorking(t)
  await agent.ask('a')
  await viewWhen(chat, ({ approvals }) => approvals.length > 0)
  proxy.silence('down')
  chat.send('Oops', { id: 'oops' })
  await until(async () => (await textsIn(id, 'message_queued')).length > 0)
  proxy.refuse()
  client.discard('oops')
  chat.answer('a', 'no', { message: 'Not on main' })
  chat.configure({ mode: 'nonsense' })
  await client.close()
  await server.command(id, { type: 'answer', id: 'won', approvalId: 'a', optionId: 'yes' })
  await agent.end()
  await agent.take()

  proxy.restore()
  const reloaded = again()
  const view = await viewWhen(reloaded.open(id), ({ refused }) => refused.length === 3)
  t.match(view.refused, [
    { problem: { code: 'already_taken' } },
    { problem: { code: 'already_resolved' }, command: { message: 'Not on main' } },
    { problem: { code: 'unknown_mode' } },
  ])
  t.strictSame([view.commands, view.outbox, reloaded.view.outbox], [[], [], []])
  for (const entry of view.refused) await reloaded.discard(entry.id)
  t.strictSame(reloaded.view.refused, [])
})

t.test('messages behind a refused upload wait, in every tab, until it is retried or discarded', async (t) => {
  for (const [action, expected] of [
    ['retry', ['Look', 'Fix that', 'Later']],
    ['discard', ['Fix that', 'Later']],
  ]) {
    const { id } = await server.working()
    let refusing = true
    const options = {
      store: memoryStore(),
      fetch: async (url, init) =>
        refusing && url.endsWith('/blobs') ? new Response('', { status: 413 }) : fetch(url, init),
    }
    const client = connect(t, server, options)
    const files = [{ mime: 'text/plain', data: Uint8Array.of(65) }]
    const first = client.command(id, { type: 'send', id: 'first', text: 'Look' }, files)
    client.command(id, { type: 'send', text: 'Fix that' })
    await t.rejects(first, { status: 413 })
    refusing = false
    const tab = connect(t, server, options)
    tab.command(id, { type: 'send', text: 'Later' })
    await tab.command(id, { type: 'configure', title: 'Other commands pass' })
    t.strictSame(await textsIn(id, 'message_queued'), [])
    t.match(tab.view.outbox, [{ state: 'refused' }, { blocked: true }, { blocked: true }])
    await client[action]('first')
    await drained(client)
    t.strictSame(await textsIn(id, 'message_queued'), expected)
  }
})

t.test(
  'each message to a deleted session is refused with that cause, and is discarded without the server',
  async (t) => {
    const { id, chat, client, proxy } = await openWorking(t)
    proxy.refuse()
    for (const text of ['One', 'Two']) chat.send(text)
    await connect(t, server).deleteSession(id)
    proxy.restore()
    const { refused } = await viewWhen(client, (view) => view.refused.length === 2)
    t.match(refused, [{ problem: { code: 'session_not_found' } }, { problem: { code: 'session_not_found' } }])
    proxy.refuse()
    for (const entry of refused) await client.discard(entry.id)
    t.match(client.view, { unsent: 0, outbox: { length: 0 } })
  },
)
