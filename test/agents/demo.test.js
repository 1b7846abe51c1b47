import t from 'tap'
import adapter from '#src/agents/demo/adapter.js'
import { demo } from '#src/agents/demo/definition.js'
import { hostAgent, outline } from '../support/agent-host.js'

async function start(t, options) {
  const agent = hostAgent(t, adapter, { cwd: '/', ...options })
  await agent.next('ready')
  return agent
}

const lastReply = (agent) => agent.all('assistant_text').at(-1).text

t.test('the tour streams, asks, edits and lists its keywords; Always spares the next card', async (t) => {
  const agent = await start(t)
  agent.send('hello')
  agent.answer(await agent.next('approval_request'), 'always')
  t.equal((await agent.next('turn_end')).reason, 'done')
  t.same(
    agent.all('tool_result').map((result) => result.name),
    ['TodoWrite', 'Bash', 'Edit', 'TodoWrite'],
  )
  for (const block of [...agent.all('thinking'), ...agent.all('assistant_text')]) {
    const deltas = agent.all('text_delta').filter((delta) => delta.id === block.id)
    t.equal(deltas.map((delta) => delta.text).join(''), block.text)
  }
  for (const { name } of demo.controls.commands) t.match(lastReply(agent), `\`${name}\``)
  t.notOk(outline(await agent.turn('again')).includes('approval_request'))
})

t.test('a denial skips the edit', async (t) => {
  const agent = await start(t)
  agent.send('hello')
  agent.answer(await agent.next('approval_request'), 'deny', { message: 'Not now' })
  await agent.next('turn_end')
  t.match(agent.all('tool_result').at(-1), { name: 'Bash', isError: true, output: 'Not now' })
})

t.test('a steer is taken after the tool, unless it is withdrawn', async (t) => {
  const agent = await start(t)
  agent.send('hello')
  const card = await agent.next('approval_request')
  const [kept, withdrawn] = [agent.send('keep'), agent.send('withdraw')]
  agent.handle({ type: 'withdraw', messageId: withdrawn })
  agent.answer(card, 'allow')
  await agent.next('turn_end')
  const [returned, result, taken] = agent.events.slice(agent.events.indexOf(card) + 1)
  t.same(returned, { type: 'returned', messageId: withdrawn })
  t.match(result, { type: 'tool_result', name: 'Bash' })
  t.same(taken, { type: 'taken', messageId: kept })
})

for (const [message, sign] of [
  ['slow', 'text_delta'],
  ['hello', 'approval_request'],
]) {
  t.test(`Stop after a ${sign} returns steers and ends the turn`, async (t) => {
    const agent = await start(t)
    agent.send(message)
    await agent.next(sign)
    agent.send('unread')
    agent.handle({ type: 'interrupt' })
    t.equal((await agent.next('turn_end')).reason, 'interrupted')
    t.same(outline(agent.events).slice(-2), ['returned', 'turn_end'])
    t.same(outline(await agent.turn('echo')), ['taken', 'assistant_text', 'turn_end'])
  })
}

t.test('answers to its questions are repeated', async (t) => {
  const agent = await start(t)
  agent.send('Ask me a Question')
  const card = await agent.next('approval_request', ({ kind }) => kind === 'question')
  const [one, many] = card.input.questions.map(({ question }) => question)
  agent.answer(card, 'allow', { answers: { [one]: 'SQLite', [many]: ['Lint', 'my own'] } })
  await agent.next('turn_end')
  t.match(lastReply(agent), /SQLite.*Lint, my own/s)
})

t.test('in plan mode it proposes a plan, whose approval sets the mode', async (t) => {
  const agent = await start(t, { mode: 'plan' })
  agent.send('hello')
  agent.answer(await agent.next('approval_request', ({ kind }) => kind === 'plan'), 'acceptEdits')
  t.equal((await agent.next('configured')).mode, 'acceptEdits')
})

t.test("a subagent's output names its call, and an error ends the turn as one", async (t) => {
  const agent = await start(t)
  await agent.turn('subagent')
  const [outer, inner] = agent.all('tool_call')
  t.equal(inner.parent, outer.id)
  t.match((await agent.turn('/error')).slice(-2), [{ level: 'error' }, { reason: 'error' }])
})
