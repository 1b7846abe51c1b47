import MarkdownIt from 'markdown-it'
import t from 'tap'
import { connect, connectThroughProxy } from '../client/support.js'
import { reply } from '../support/logs.js'
import { holdfast, startServer } from '../support/server.js'

const server = await startServer(t)
const client = connect(t, server)

async function exported(id, format) {
  const pieces = []
  const name = await client.export(id, format, (piece) => pieces.push(piece))
  return { name, text: Buffer.concat(pieces).toString() }
}

async function sessionWith(...events) {
  const working = await server.working()
  await working.agent.say(...events, reply('The end.'))
  await working.client.sees({ text: 'The end.' })
  return working
}

const asHtml = async (id) => new MarkdownIt({ html: true }).render((await exported(id, 'markdown')).text)
const call = (id, input, fields) => ({ type: 'tool_call', id, name: 'Bash', input, ...fields })
const result = (id, output, fields) => ({ type: 'tool_result', id, name: 'Bash', output, ...fields })

t.test('both formats have large events whole, and approvals stamped', async (t) => {
  const [output, text, command] = ['größe 😀\n'.repeat(200_000), 'long '.repeat(9000), 'echo; '.repeat(9000)]
  const { id, agent, client } = await sessionWith(call('a', {}), result('a', output), reply(text))
  await agent.ask('big', { input: { command } })
  await agent.ask('open')
  await client.sees({ id: 'open' })
  await client.command({ type: 'answer', approvalId: 'big', optionId: 'no' })

  const logged = await server.transcript(id)
  const whole = logged.map(async ({ full, ...event }) => ({
    ...event,
    ...(full && (await server.call('GET', `/v1/sessions/${id}/blobs/${full.blob}`))),
  }))
  const lines = (await exported(id, 'ndjson')).text.split('\n')
  t.equal(lines.pop(), '')
  const events = lines.map((line) => JSON.parse(line))
  t.strictSame(events, await Promise.all(whole))
  t.equal(logged.filter(({ full }) => full).length, 3)
  t.has(
    events.find((event) => event.id === 'big'),
    { input: { command }, stamp: { outcome: 'denied', by: 'Test' } },
  )

  const markdown = (await exported(id, 'markdown')).text
  t.ok([output, text.trim(), command].every((part) => markdown.includes(part)))
  t.match(markdown, /Approval for Bash:\*\* denied by Test, \d{4}[^]*Approval for Bash:\*\* not answered yet/)
})

t.test('the Markdown and `transcript` say what was answered, and which rule was granted', async (t) => {
  const { id, agent, client } = await sessionWith()
  await agent.ask('rule', { options: [{ id: 'always', label: 'Always allow ls', effect: 'allow_always' }] })
  await agent.ask('which', { kind: 'question', input: { questions: [{ question: 'Which store?', options: [] }] } })
  await agent.ask('no')
  await client.sees({ id: 'no' })
  await client.command({ type: 'answer', approvalId: 'rule', optionId: 'always' })
  await client.command({ type: 'answer', approvalId: 'which', optionId: 'yes', answers: { 'Which store?': 'Redis' } })
  await client.command({ type: 'answer', approvalId: 'no', optionId: 'no', message: 'Not on main' })
  const replies = /Always allow ls[^]*Which store\? → Redis[^]*Not on main/
  t.match((await exported(id, 'markdown')).text, replies)
  t.match((await holdfast(['transcript', id, '--data', server.data])).stdout, replies)
})

t.test('no text can break out of its place in the Markdown, or steer a terminal', async (t) => {
  const { id } = await sessionWith(
    call('a', { command: '```\n# one' }, { name: '**<b>\n# two' }),
    result('a', '````\n# three\n\x1b[2J\x1b]0;title\x07\b'),
    reply(`${'`'.repeat(500_000)} is no fence, since a \` follows`),
    reply('Cut off:\n~~~~js\n# four\n~~~', { partial: true }),
    reply('1. In a list\n\n   ```sh\n   <in>\n   ```\n- ```\n  <open>'),
    reply('> ```\n> quoted\n<script>alert(1)</script> ![x](http://example.test/x.png) `<kept>` **bold**\n<!--'),
  )
  const html = await asHtml(id)
  t.same(html.match(/<h\d>[^(<]*/g), ['<h1>go', '<h2>You ', '<h2>Puppet'])
  t.notMatch(html, /<script|<img|<b>|<!--|\\&lt;/)
  t.notOk(html.includes('\x1b') || html.includes('\b'))
  t.match(html, '<code>&lt;kept&gt;</code> <strong>bold</strong>')
  t.match(html, /<p>The end.<\/p>\n$/)
})

t.test('subagents and parallel calls say whose each step is', async (t) => {
  const { id } = await sessionWith(
    call('one', { description: 'Find the bug' }, { name: 'Task' }),
    call('two', { description: 'Read the docs' }, { name: 'Task' }),
    call('inner', { command: 'ls' }, { parent: 'one' }),
    result('inner', 'a.js\nb.js', { parent: 'one' }),
    reply('Docs are fine', { parent: 'two' }),
    result('one', 'Found', { name: 'Task' }),
  )
  const html = await asHtml(id)
  const quotes = html.match(/<blockquote>[^]*?<\/blockquote>/g).map((quote) => quote.replace(/(<.*?>|\s)+/g, ' '))
  t.same(quotes, [
    ' Subagent: Find the bug Bash command: ls Result: a.js b.js ',
    ' Subagent: Read the docs Docs are fine ',
  ])
  t.match(html, '</blockquote>\n<p>Result of Task (Find the bug):</p>')
})

t.test('the Markdown leaves out what was withdrawn, and has each message once', async (t) => {
  const { id, agent, client } = await sessionWith(reply('mirage', { id: 'm' }), { type: 'retracted', ids: ['m'] })
  for (const text of ['taken', 'cancelled', 'waiting']) await client.send(`I am ${text}`, { id: text })
  await client.command({ type: 'cancel', messageId: 'cancelled' })
  await agent.end()
  await agent.take()
  await client.sees({ type: 'user_message', id: 'taken' })
  const { text } = await exported(id, 'markdown')
  t.same(text.match(/mirage|I am \w+|still queued/g), ['I am taken', 'still queued', 'I am waiting'])
})

t.test('the file has a plain name, whatever the title', async (t) => {
  const { id } = await server.createSession()
  await server.command(id, { type: 'configure', id: 'name', title: '../-Größe "数据"; $(rm)\r\n.exe' })
  t.equal((await exported(id, 'ndjson')).name, `größe-数据-rm-exe-${id.slice(0, 8)}.ndjson`)
  const { headers } = await server.fetch(`/v1/sessions/${id}/export`)
  t.match(headers.get('content-disposition'), `attachment; filename="gr-e-rm-exe-${id.slice(0, 8)}.md"`)
  await t.rejects(exported(id, 'pdf'), { code: 'invalid_request', message: /markdown, ndjson/ })
  await t.rejects(exported('nope', 'ndjson'), { code: 'session_not_found' })
})

t.test('an export that is cut short fails, and so does one that cannot be written', async (t) => {
  const { id } = await sessionWith(result('a', 'x'.repeat(8_000_000)))
  const { client, proxy } = await connectThroughProxy(t, server)
  await t.rejects(
    client.export(id, 'ndjson', () => proxy.cut()),
    { code: 'unreachable' },
  )
  await t.rejects(
    client.export(id, 'ndjson', () => Promise.reject(new Error('The disk is full'))),
    { message: 'The disk is full' },
  )
})

t.test('an approval shows its input only where the call above it does not', async (t) => {
  const { id, agent, client: socket } = await server.working()
  await agent.say(call('a', { command: 'make same' }))
  await agent.ask('first', { callId: 'a', input: { command: 'make same' } })
  await agent.say(call('b', { command: 'make one' }))
  await agent.ask('second', { callId: 'b', input: { command: 'make other' } })
  await socket.sees({ id: 'second' })
  const { text } = await exported(id, 'markdown')
  t.same(text.match(/make \w+|Approval/g), ['make same', 'Approval', 'make one', 'Approval', 'make other'])
})

t.test('indented code is exported as it is, and a direction override is spelled out everywhere', async (t) => {
  const { id } = await sessionWith(
    reply('Look:\n\n    <div>![a](b)</div>\n\n- item\n\n    <img src=x>'),
    reply('    <img src=y>'),
    call('a', { 'key\u202e': 1 }, { name: 'exe.\u202etxt' }),
  )
  const html = await asHtml(id)
  t.match(html, '<code>&lt;div&gt;![a](b)&lt;/div&gt;')
  t.match(html, '<code>&lt;img src=y&gt;')
  t.match(html, 'exe.‹U+202E›txt')
  t.notMatch(html, /<img|\u202e|\\/)
})
