import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { outline } from '../support/agent-host.js'
import { tempFolder } from '../support/folders.js'
import { until } from '../support/wait.js'
import { call, chunk, hostScripted, only, output, startScripted, update } from './acp-setup.js'

const cwd = tempFolder()
const agent = await startScripted(t, { can: { promptCapabilities: { image: true, embeddedContext: true } } }, { cwd })
const texts = (events) => only(events, 'assistant_text', 'thinking').map(({ text }) => text)
const done = (id, fields) => update(id, { status: 'completed', ...fields })

const OPTIONS = [
  { optionId: 'a', name: 'Never', kind: 'reject_always' },
  { optionId: 'b', name: 'Always', kind: 'allow_always' },
  { optionId: 'allow', name: 'No', kind: 'reject_once' },
  { optionId: 'reject', name: 'Yes', kind: 'allow_once' },
]
const ask = (toolCallId, fields) => ({ ask: { toolCall: { toolCallId, ...fields }, options: OPTIONS } })
const ANSWERED = { until: 'answered' }

t.test('an agent that advertises nothing has no controls', async (t) => {
  t.same(agent.controls, { steer: false, modes: [], models: [], commands: [] })
})

t.test('chunks stream, and each run of them is one block', async (t) => {
  const events = await agent.play(
    chunk('agent_thought', 'Hm'),
    '\n',
    'a\u2028',
    '世界',
    call('one', { status: 'in_progress' }),
    '\n\n',
    call('two', { status: 'completed' }),
    'Half ',
    done('one'),
    'a sentence',
    chunk('agent_message', 'Another', { messageId: 'm2' }),
  )
  t.same(texts(events), ['Hm', '\na\u2028世界', 'Half a sentence', 'Another'])
  const drafts = {}
  for (const { id, text } of only(events, 'text_delta')) drafts[id] = (drafts[id] ?? '') + text
  t.same(Object.values(drafts), texts(events))
})

t.test('unknown updates, echoes and lines that are not JSON show nothing', async (t) => {
  t.capture(console, 'error')
  const other = { sessionId: 'other', update: chunk('agent_message', 'Not ours') }
  const events = await agent.play(
    { sessionUpdate: 'hologram', depth: { of: 3 } },
    chunk('user_message', 'An echo'),
    { raw: 'Loaded cached credentials.' },
    { raw: JSON.stringify({ jsonrpc: '2.0', method: 'session/update', params: other }) },
    'Still here',
  )
  t.same(outline(events), ['taken', 'assistant_text', 'turn_end'])
  t.same(texts(events), ['Still here'])
})

t.test('a call is logged once, when its input is known, and its id can be used again', async (t) => {
  const steps = [
    call('x', { title: 'bash', kind: 'execute', status: 'pending', rawInput: { cwd } }),
    update('x', { status: 'in_progress', rawInput: { command: 'ls', cwd, timeout: 5 } }),
    update('x', { content: output('a') }),
    done('x', { content: output('a b') }),
    done('x'),
  ]
  const events = only(await agent.play(...steps, ...steps), 'tool_call', 'tool_result')
  const pair = [{ name: 'Bash', input: { command: 'ls', timeout: 5 } }, { output: 'a b' }]
  t.match(events, [...pair, ...pair])
  t.equal(events.length, 4)
  t.equal(new Set(events.map(({ id }) => id)).size, 2)
})

t.test('output that comes in pieces, as for a terminal, is the result', async (t) => {
  const piece = (data) => update('t', { _meta: { terminal_output_delta: { data } } })
  const events = await agent.play(call('t', { kind: 'execute' }), piece('a\n'), piece('b\n'), done('t'))
  t.equal(only(events, 'tool_result')[0].output, 'a\nb\n')
})

t.test('a small edit of a long file is a small diff', async (t) => {
  const lines = Array.from({ length: 2000 }, (_, index) => `${index}\n`)
  const diff = { type: 'diff', path: '/a', oldText: lines.join(''), newText: lines.with(1000, 'new\n').join('') }
  const events = await agent.play(call('e', { kind: 'edit', status: 'in_progress' }), done('e', { content: [diff] }))
  const around = (line) => `997\n998\n999\n${line}\n1001\n1002\n1003\n`
  t.same(only(events, 'tool_call')[0].input, { file_path: '/a', old_string: around(1000), new_string: around('new') })
})

t.test('plans are to-do lists, images are files, and structured output is no JSON', async (t) => {
  const plan = { sessionUpdate: 'plan', entries: [{ content: 'Read', priority: 'high', status: 'pending' }] }
  const image = { type: 'image', mimeType: 'image/png', data: 'AAAA' }
  const events = await agent.play(
    plan,
    plan,
    { sessionUpdate: 'agent_message_chunk', content: image },
    call('m', { title: 'Ask the tracker', rawInput: { id: 7 }, status: 'failed', rawOutput: { why: ['gone'], at: 1 } }),
  )
  t.match(only(events, 'tool_call', 'tool_result'), [
    { name: 'TodoWrite', input: { todos: [{ content: 'Read', status: 'pending' }] } },
    { name: 'TodoWrite' },
    { name: 'Attachment' },
    { files: [{ mime: 'image/png', base64: 'AAAA' }] },
    { name: 'Tool', input: { title: 'Ask the tracker', id: 7 } },
    { output: 'why:\n  - gone\nat: 1', isError: true },
  ])
})

t.test('options mean what their kind says, and each answer reaches its own request', async (t) => {
  agent.begin(
    ask('early', { kind: 'execute', rawInput: { command: ['./sh', '-c', 'a b'] } }),
    call('known', { kind: 'fetch', rawInput: { url: 'http://a.test' } }),
    ask('known'),
    ask('plan', { kind: 'switch_mode', content: output('# Plan') }),
    ANSWERED,
    call('early', { status: 'in_progress' }),
    done('early', { rawOutput: 'ran' }),
  )
  const cards = []
  while (cards.length < 3) cards.push(await agent.next('approval_request'))
  t.match(cards, [
    { kind: 'tool', name: 'Bash', input: { command: "./sh -c 'a b'" } },
    { kind: 'tool', name: 'WebFetch', input: { url: 'http://a.test' } },
    { kind: 'plan', input: { plan: '# Plan' } },
  ])
  t.same(
    cards[0].options.map(({ label, effect }) => `${label} ${effect}`),
    ['Yes allow_once', 'Always allow_always', 'No deny', 'Never deny'],
  )
  for (const [index, optionId] of [
    [2, 'b'],
    [0, 'reject'],
    [1, 'allow'],
  ])
    agent.answer(cards[index], optionId)
  await agent.next('turn_end')

  const chosen = agent.got('answer').map(([id, { outcome }]) => `${id} ${outcome.optionId}`)
  t.same(chosen, ['plan b', 'early reject', 'known allow'])
  const about = ({ callId }) => agent.events.filter(({ id }) => id === callId)
  t.match(about(cards[0]), { length: 2, 0: { type: 'tool_call' }, 1: { output: 'ran' } })
  t.match(about(cards[1])[1], { isError: true, output: /denied/ })
})

t.test('Stop cancels open requests and later ones, and keeps the text so far', async (t) => {
  agent.begin(ask('first'), 'So far', ANSWERED, ask('second'), ANSWERED)
  const card = await agent.next('approval_request')
  await agent.next('text_delta', ({ text }) => text === 'So far')
  agent.handle({ type: 'interrupt' })
  t.match(await agent.next('turn_end'), { reason: 'interrupted' })
  t.match(await agent.next('approval_withdrawn'), { id: card.id })
  t.match(agent.all('assistant_text').at(-1), { text: 'So far', partial: true })
  t.match(agent.got('answer').at(-1), ['second', { outcome: { outcome: 'cancelled' } }])
})

t.test('without steering, no second prompt is sent during a turn', async (t) => {
  const before = agent.got('session/prompt').length
  agent.begin('Busy', { until: 'cancel' }, { stop: 'cancelled' })
  await agent.next('text_delta', ({ text }) => text === 'Busy')
  const messageId = agent.send('And this')
  t.match(await agent.next('returned'), { messageId })
  agent.handle({ type: 'interrupt' })
  await agent.next('turn_end')
  t.equal(agent.got('session/prompt').length, before + 1)
})

for (const [steer, fate] of [
  ['injected', 'taken'],
  ['promptRequired', 'returned'],
]) {
  t.test(`a steer that is answered "${steer}" is ${fate}, before the turn ends`, async (t) => {
    const agent = await startScripted(t, { steer })
    t.ok(agent.controls.steer)
    agent.begin({ until: 'steer' }, 'After')
    await until(() => agent.got('session/prompt').length)
    agent.send('Be brief')
    await agent.next('turn_end')
    t.same(outline(agent.events), ['taken', fate, 'assistant_text', 'turn_end'])
    t.match(agent.got('_session/steering'), [{ prompt: [{ text: 'Be brief' }] }])
  })
}

t.test('limits and errors end the turn with a notice, and the next one works', async (t) => {
  t.match(only(await agent.play({ stop: 'max_tokens' }), 'notice', 'turn_end'), [{ text: /limit/ }, { reason: 'done' }])
  const failed = await agent.play({ error: [-32603, 'Internal error', { details: 'Quota used up', trace: {} }] })
  t.match(only(failed, 'notice', 'turn_end'), [{ text: /^Scripted failed: Quota used up$/ }, { reason: 'error' }])
  t.same(texts(await agent.turn('Hello')), ['Heard: Hello'])
})

t.test('what an agent says after its turn is logged too', async (t) => {
  await agent.play({ afterwards: 'One more thing' })
  t.ok(await agent.next('assistant_text', ({ text }) => text === 'One more thing'))
})

t.test('cost is reported as what was spent since the last report', async (t) => {
  const usage = (amount) => ({ sessionUpdate: 'usage_update', used: 5, size: 9, cost: { amount, currency: 'USD' } })
  const events = await agent.play(usage(1), usage(1.5))
  t.match(only(events, 'usage'), [{ costUsd: 1, contextTokens: 5, contextLimit: 9 }, { costUsd: 0.5 }])
})

t.test('images and text files go in the prompt, and other files as links', async (t) => {
  const file = (name, mime, bytes) => {
    writeFileSync(join(cwd, name), bytes)
    return { path: join(cwd, name), name, mime }
  }
  const binary = Buffer.from([255, 0])
  const files = [
    file('a', 'image/png', binary),
    file('b', 'text/plain', 'Words'),
    file('c #', 'application/zip', binary),
  ]
  await agent.turn('Look', files)
  t.match(agent.got('session/prompt').at(-1).prompt, [
    { text: 'Look' },
    { type: 'image', data: '/wA=' },
    { type: 'resource', resource: { uri: /\/b$/, text: 'Words' } },
    { type: 'resource_link', name: 'c #', uri: /^file:.*c%20%23$/ },
  ])
})

t.test('an agent waits while the keeper is full', async (t) => {
  const makeRoom = agent.fill()
  const [prompts, events] = [agent.got('session/prompt').length, agent.all('text_delta').length]
  agent.send('Wait')
  await until(() => agent.got('session/prompt').length > prompts)
  t.equal(agent.all('text_delta').length, events)
  makeRoom()
  t.match(await agent.next('turn_end'), { reason: 'done' })
})

t.test('a program that never answers is given up', async (t) => {
  const { setInterval } = globalThis
  t.intercept(globalThis, 'setInterval', { value: (check) => setInterval(check, 1) })
  const silent = hostScripted(t, {}, {}, { command: ['sh', '-c', 'cat > /dev/null; true'] })
  t.match(await silent.next('exited'), { code: 'agent_failed', text: /did not answer.*starts an ACP agent/ })
})
