import { cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import WebSocket from 'ws'
import { memoryStore } from '#src/client/index.js'
import { tempFolder } from '../support/folders.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'
import { assertCurrent, connect, connectThroughProxy, textsOf, viewWhen } from './support.js'

const server = await startServer(t)

const blocks = (count, size, from = 0) =>
  Array.from({ length: count }, (_, n) => ({ type: 'assistant_text', id: `b${from + n}`, text: 'x'.repeat(size) }))

/** A session in mid-turn whose agent has said so many blocks. */
async function filled(count, size) {
  const working = await server.working()
  await working.agent.say(...blocks(count, size))
  await until(async () => (await server.session(working.id)).head === 3 + count)
  return working
}

t.test('a client that is cut 20 times in a turn, also in mid-replay, ends as one that never was', async (t) => {
  const { id, agent } = await filled(150, 8000)
  const steady = connect(t, server).open(id, { tail: Infinity })
  let attempts = 0
  // The first cuts fall after one envelope each of a replay of five, and the rest anywhere.
  class Doomed extends WebSocket {
    constructor(...args) {
      super(...args)
      if (++attempts <= 20) proxy.cutAfter(attempts <= 3 ? 300_000 : 1500 * attempts)
    }
  }
  const { client, proxy } = await connectThroughProxy(t, server, { WebSocket: Doomed })
  const shaky = client.open(id, { tail: Infinity })
  let next = 1000
  await until(async () => {
    await agent.delta(`b${next}`, 'x')
    await agent.say(...blocks(1, 4000, next++))
    return attempts > 20
  })
  await agent.end()
  await viewWhen(steady, ({ running }) => !running)
  for (const chat of [steady, shaky]) await assertCurrent(t, server, chat)
  t.strictSame(shaky.view.items, steady.view.items)
  t.strictSame(shaky.view.drafts, [])
})

t.test("text that streams during a slow attach is exactly the agent's", async (t) => {
  const { id, agent } = await filled(40, 8000)
  const { client, proxy } = await connectThroughProxy(t, server)
  proxy.throttle(800_000)
  proxy.latency(20)
  let said = 'Before the attach. '
  await agent.delta('d', said)
  const chat = client.open(id, { tail: Infinity })
  const shown = []
  chat.subscribe(({ drafts }) => shown.push(...drafts.map(({ text }) => text)))
  let word = 0
  await until(async () => {
    const text = `語${word++}\u2028😀 `
    said += text
    await agent.delta('d', text)
    return shown.length > 5
  })
  await viewWhen(chat, ({ drafts }) => drafts[0].text.length >= said.length)
  t.equal(chat.view.drafts[0].text, said)
  t.ok(shown.every((text) => said.startsWith(text)))
  t.equal(proxy.accepted, 1)
})

t.test('switching sessions in mid-stream leaks nothing into the other', async (t) => {
  const sides = await Promise.all([server.working(), server.working()])
  const client = connect(t, server)
  for (let round = 1; round <= 6; round++) {
    const side = round % 2
    const chat = client.open(sides[side].id)
    await Promise.all(sides.map(({ agent }, n) => agent.delta('same-id', String(n))))
    const view = await viewWhen(chat, ({ drafts }) => drafts[0]?.text.length >= round)
    t.equal(view.drafts[0].text, String(side).repeat(round))
    t.equal(view.events[0].cwd, sides[side].session.cwd)
    chat.close()
  }
})

t.test('an empty screen gets the tail, and older pages keep what is shown', async (t) => {
  const { id } = await filled(100, 4000)
  const chat = connect(t, server).open(id, { tail: 20_000 })
  await chat.ready()
  const { items, truncated } = chat.view
  t.ok(truncated && items.length < 10)
  await Promise.all([chat.loadOlder(), chat.loadOlder()])
  t.ok(chat.view.truncated && chat.view.items.length > items.length)
  while (chat.view.truncated) await chat.loadOlder()
  await assertCurrent(t, server, chat)
  t.ok(items.every((item) => chat.view.items.includes(item)))
})

t.test('a conversation opens at an old position, and pages on to the present', async (t) => {
  const { id, agent } = await filled(200, 4000)
  const chat = connect(t, server).open(id, { at: 60 })
  const { items, truncated } = await viewWhen(chat, ({ hasNewer }) => hasNewer)
  t.ok(truncated && items[0].pos < 60 && items.at(-1).pos > 60 && items.length < 50)
  await agent.ask('a')
  t.match(await viewWhen(chat, ({ approvals }) => approvals.length > 0), { items: { length: items.length } })
  while (chat.view.hasNewer) await chat.loadNewer()
  const expected = Array.from({ length: 205 - items[0].pos }, (_, n) => items[0].pos + n)
  t.strictSame(
    chat.view.items.map(({ pos }) => pos),
    expected,
  )
})

t.test('a shortened approval can be allowed only once it is whole', async (t) => {
  const { id, agent } = await server.working()
  const chat = connect(t, server).open(id)
  const input = { command: `echo ${'y'.repeat(100_000)}; reboot` }
  await agent.ask('a', { input })
  const { approvals } = await viewWhen(chat, (view) => view.approvals[0]?.answerable)
  await t.rejects(chat.answer('a', 'yes'), { code: 'not_whole' })
  await chat.loadWhole(approvals[0].event)
  t.strictSame(chat.view.approvals[0].event.input, input)
  await chat.answer('a', 'yes')
  t.match(await agent.next('answer'), { optionId: 'yes' })
})

t.test('the cache opens offline, with its pins and within its bounds, and then catches up', async (t) => {
  const { id, agent } = await server.working()
  const store = memoryStore()
  const { client, proxy, again } = await connectThroughProxy(t, server, { store, cache: { sessions: 2, size: 10_000 } })
  const others = [await server.createSession(), await server.createSession()]
  for (const other of others) {
    const chat = client.open(other.id)
    await chat.ready()
    chat.close()
  }
  const chat = client.open(id)
  await agent.ask('a')
  await chat.send('later', { id: 'later' })
  await agent.say(...blocks(20, 2000))
  await viewWhen(chat, ({ head }) => head === 25)
  await client.close()
  await until(async () => !(await store.keys('')).some((key) => key.includes(others[0].id)), 'the oldest to go')

  proxy.refuse()
  await agent.text('While away')
  const reopened = again().open(id)
  const view = await viewWhen(reopened, ({ loading }) => !loading)
  t.match(view, {
    truncated: true,
    live: false,
    approvals: [{ answerable: false }],
    queue: [{ event: { id: 'later' } }],
  })
  t.equal(textsOf(view, 'assistant_text').length, 4)
  const before = proxy.bytes.down
  proxy.restore()
  await viewWhen(reopened, ({ live, head }) => live && head === 26)
  t.ok(proxy.bytes.down - before < 4000, 'it resumed')
  await reopened.loadOlder()
  await assertCurrent(t, server, reopened)
})

t.test('a reconnect is a true resume after a restart, and a fresh replay after a backup is restored', async (t) => {
  const own = await startServer(t)
  const { id } = await own.createSession()
  const { client, proxy } = await connectThroughProxy(t, own)
  const chat = client.open(id)
  await chat.ready()
  const [anchor] = chat.view.events
  const backup = join(tempFolder(), 'data')
  await own.stop()
  cpSync(own.data, backup, { recursive: true })
  await own.start()
  await chat.send('Lost with the disk')
  await viewWhen(chat, ({ head }) => head === 3)
  t.equal(chat.view.events[0], anchor, 'what it had was not sent again')

  proxy.refuse()
  await own.end()
  rmSync(own.data, { recursive: true })
  cpSync(backup, own.data, { recursive: true })
  await own.start()
  await own.command(id, { type: 'send', id: 'other', text: 'At the same position' })
  proxy.restore()
  await assertCurrent(t, own, chat)
  t.strictSame(textsOf(chat.view, 'user_message'), ['At the same position'])
})

t.test('history is compressed for a client that asks, and is the same history', async (t) => {
  const { id, agent, client: raw } = await server.working()
  for (let n = 0; n < 200; n++) await agent.text(`Reply ${n}. ${'The same words again. '.repeat(100)}`)
  await agent.end()
  await raw.status('idle')

  const bytes = []
  for (const compress of [false, true]) {
    const { client, proxy } = await connectThroughProxy(t, server, { compress })
    await assertCurrent(t, server, client.open(id, { tail: 1e7 }))
    bytes.push(proxy.bytes.down)
  }
  t.ok(bytes[1] < bytes[0] / 5, `${bytes[1]} bytes against ${bytes[0]}`)
})

t.test('all older history comes in one request, however it is cut into pieces, or not at all', async (t) => {
  const { id, agent } = await filled(30, 2000)
  await agent.say({ type: 'assistant_text', id: 'wide', text: '語😀\u2028\n},\n'.repeat(3000) }, ...blocks(5, 2000, 30))
  await until(async () => (await server.session(id)).head === 39)
  const asked = []
  let share = 0.5
  async function inPieces(url, init) {
    asked.push(url)
    const bytes = new Uint8Array(await (await fetch(url, init)).arrayBuffer())
    const sent = bytes.subarray(0, bytes.length * share)
    const pieces = Array.from({ length: Math.ceil(sent.length / 7) }, (_, n) => sent.slice(7 * n, 7 * n + 7))
    return new Response(ReadableStream.from(pieces))
  }
  const chat = connect(t, server, { fetch: inPieces }).open(id, { tail: 1 })
  await chat.ready()
  const { events } = chat.view
  await t.rejects(chat.loadOlder(Infinity), { code: 'bad_response' })
  t.equal(chat.view.events, events)
  share = 1
  await chat.loadOlder(Infinity)
  t.equal(asked.length, 2)
  t.notOk(chat.view.truncated)
  t.equal(chat.view.events.length, 39)
  await assertCurrent(t, server, chat)
})
