import t from 'tap'
import { memoryStore } from '#src/client/index.js'
import { tempFolder } from '../support/folders.js'
import { startServer } from '../support/server.js'
import { connect, connectThroughProxy, textsOf, viewWhen } from './support.js'

const server = await startServer(t)
const kept = ({ view }) => textsOf(view, 'user_message')
const settled = (chat, ...texts) =>
  viewWhen(chat, (view) => view.live && !view.running && String(textsOf(view, 'user_message')) === String(texts))

/** A session of the demo agent that has answered these messages. */
async function talk(t, ...texts) {
  const client = connect(t, server)
  const chat = client.open((await client.createSession({ agent: 'demo', cwd: tempFolder() })).id)
  const files = [{ data: new TextEncoder().encode('Notes'), mime: 'text/plain', name: 'notes.txt' }]
  for (const [index, text] of texts.entries()) {
    await chat.send(text, { files })
    await viewWhen(chat, ({ items, running }) => !running && items.filter(isTurnEnd).length > index)
  }
  return { client, chat, messages: chat.view.events.filter(({ type }) => type === 'user_message') }
}

const isTurnEnd = ({ kind }) => kind === 'turn_end'

t.test('an edit keeps its attachments, and a retry its words, even if they are not loaded', async (t) => {
  const { chat, messages } = await talk(t, 'echo one', 'echo two')
  await t.rejects(chat.resend(messages[1], { text: ' ', attachments: [] }), { code: 'empty_message' })
  await chat.resend(messages[1], { text: 'echo edited' })
  const { head } = await settled(chat, 'echo one', 'echo edited')

  const late = connect(t, server).open(chat.id, { tail: 1 })
  await late.ready()
  const edited = await late.promptOf(head)
  t.strictSame([edited.text, edited.attachments], ['echo edited', messages[1].attachments])
  await late.resend(edited)
  await viewWhen(chat, ({ items }) => items.filter(({ kind }) => kind === 'rewound').length === 2)
  await settled(chat, 'echo one', 'echo edited')
})

t.test('what waited offline undoes no turn that the device has not seen, and keeps its words', async (t) => {
  const { chat, messages } = await talk(t, 'echo one')
  const { proxy, client, again } = await connectThroughProxy(t, server, { store: memoryStore() })
  const phone = client.open(chat.id)
  await phone.ready()
  proxy.refuse()
  await viewWhen(phone, ({ live }) => !live)
  phone.rewind(messages[0].pos).catch(() => {})
  phone.resend(messages[0], { text: 'echo edited' }).catch(() => {})
  await client.close()
  await chat.send('echo two')
  await settled(chat, 'echo one', 'echo two')

  proxy.restore()
  const { refused } = await viewWhen(again(), (view) => view.refused.length === 2)
  t.match(refused, [
    { command: { type: 'rewind' }, problem: { code: 'rewind_stale' } },
    { command: { text: 'echo edited' }, problem: { code: 'rewind_stale' } },
  ])
  t.equal((await server.session(chat.id)).head, chat.view.head)
  t.strictSame(kept(chat), ['echo one', 'echo two'])
})

t.test('an edit that waited offline goes once, after its rewind, if nothing has happened since', async (t) => {
  const { chat, messages } = await talk(t, 'echo one')
  const { proxy, client, again } = await connectThroughProxy(t, server, { store: memoryStore() })
  const phone = client.open(chat.id)
  await phone.ready()
  proxy.refuse()
  await viewWhen(phone, ({ live }) => !live)
  phone.resend(messages[0], { text: 'echo edited' }).catch(() => {})
  await client.close()
  proxy.restore()
  again()
  const { items } = await settled(chat, 'echo edited')
  t.match(items[0], { kind: 'rewound', children: [{ event: { text: 'echo one' } }] })
})
