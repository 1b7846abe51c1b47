import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { outline } from '../support/agent-host.js'
import { tool } from '../support/scripted-model.js'
import { tempFolder } from '../support/folders.js'
import { until } from '../support/wait.js'
import { started, write } from './claude-setup.js'

const labelOf = (card, id) => card.options.find((option) => option.id === id).label

async function ask({ agent, model }, ...calls) {
  model.reply(...calls)
  agent.send('go')
  return agent.next('approval_request')
}

function settle({ agent }, ...answer) {
  agent.answer(...answer)
  return agent.next('turn_end')
}

t.test('tools', async (t) => {
  const world = await started(t)
  const { agent, model, cwd } = world
  const writing = (name) => tool('Write', { file_path: join(cwd, name), content: 'x' })

  await t.test('a card follows its call, and the tool runs only once allowed', async (t) => {
    const call = tool('Bash', { command: 'touch allowed' })
    const card = await ask(world, call)
    t.same(outline(agent.events), ['taken', 'tool_call', 'approval_request'])
    t.match(card, { kind: 'tool', name: 'Bash', callId: call.id, input: { command: 'touch allowed' } })
    t.notOk(existsSync(join(cwd, 'allowed')))
    await settle(world, card, 'allow')
    t.ok(existsSync(join(cwd, 'allowed')))
  })

  await t.test("a denial's reason reaches the model", async (t) => {
    await settle(world, await ask(world, writing('denied')), 'deny', { message: 'Use the other folder' })
    t.notOk(existsSync(join(cwd, 'denied')))
    t.match(model.requests.at(-1).said, 'Use the other folder')
  })

  await t.test('three open cards, answered out of order, each get their own answer', async (t) => {
    const outside = tempFolder()
    const reads = ['one', 'two', 'three'].map((name) => tool('Read', { file_path: write(outside, name, name) }))
    const cards = [
      await ask(world, ...reads),
      await agent.next('approval_request'),
      await agent.next('approval_request'),
    ]
    const [first, second, third] = reads.map(({ id }) => cards.find(({ callId }) => callId === id))
    agent.answer(third, 'allow')
    agent.answer(first, 'deny')
    await settle(world, second, 'allow')
    const results = reads.map(({ id }) => agent.all('tool_result').find((result) => result.id === id))
    t.match(results, [{ isError: true }, { output: /two/ }, { output: /three/ }])
  })

  await t.test('a steer sent while a card is open joins the turn after the result', async (t) => {
    const card = await ask(world, tool('Bash', { command: 'touch steered' }))
    agent.send('also this')
    await settle(world, card, 'allow')
    t.same(outline(agent.events).slice(-4), ['tool_result', 'taken', 'assistant_text', 'turn_end'])
  })

  await t.test('Stop withdraws a card, and a late answer runs nothing', async (t) => {
    const card = await ask(world, writing('stopped'))
    const requests = model.requests.length
    agent.handle({ type: 'interrupt' })
    t.equal((await settle(world, card, 'allow')).reason, 'interrupted')
    t.same(agent.all('approval_withdrawn'), [{ type: 'approval_withdrawn', id: card.id }])
    t.notOk(existsSync(join(cwd, 'stopped')))
    t.equal(model.requests.length, requests)
  })

  await t.test('Stop ends a running command, and its result says so', async (t) => {
    agent.answer(await ask(world, tool('Bash', { command: 'touch running; sleep 100' })), 'allow')
    await until(() => existsSync(join(cwd, 'running')))
    agent.handle({ type: 'interrupt' })
    t.equal((await agent.next('turn_end')).reason, 'interrupted')
    t.match(agent.all('tool_result').at(-1), { isError: true, output: /^Stopped by the user\.$/ })
  })

  await t.test('Always for a command grants that command and no edits', async (t) => {
    const card = await ask(world, tool('Bash', { command: 'touch a' }))
    t.equal(labelOf(card, 'always'), 'Always allow Bash(touch a *) until the agent restarts')
    await settle(world, card, 'always')
    model.reply(tool('Bash', { command: 'touch a' }))
    t.notOk(outline(await agent.turn('again')).includes('approval_request'))
    t.notOk(existsSync(join(cwd, '.claude/settings.local.json')), 'an untrusted folder is not written to')
    t.same(agent.all('configured'), [])
  })

  await t.test('Always for an edit says that it changes the mode, and configure changes it back', async (t) => {
    const card = await ask(world, writing('b'))
    t.equal(labelOf(card, 'always'), 'Always allow edits (switch to Accept edits)')
    await settle(world, card, 'always')
    t.equal((await agent.next('configured')).mode, 'acceptEdits')
    model.reply(writing('c'))
    await agent.turn('more')
    t.ok(existsSync(join(cwd, 'c')))
    agent.handle({ type: 'configure', mode: 'default' })
    t.equal((await ask(world, writing('d'))).name, 'Write')
  })
})

t.test('in a trusted folder, Always saves the rule that it names', async (t) => {
  const world = await started(t, { trusted: true })
  const card = await ask(world, tool('Bash', { command: 'touch a' }))
  t.equal(labelOf(card, 'always'), 'Always allow Bash(touch a *) in this project')
  await settle(world, card, 'always')
  const saved = JSON.parse(readFileSync(join(world.cwd, '.claude/settings.local.json'), 'utf8'))
  t.same(saved, { permissions: { allow: ['Bash(touch a *)'] } })
})

t.test('questions and plans', async (t) => {
  const world = await started(t, { mode: 'plan' })
  const { agent, model } = world
  const options = ['Red', 'Blue'].map((label) => ({ label, description: label }))
  const questions = ['One?', 'Many?', 'Own?'].map((question) => ({
    question,
    header: 'Colour',
    options,
    multiSelect: question === 'Many?',
  }))

  await t.test('a rejected plan stays in plan mode, with the feedback', async (t) => {
    await agent.turn('think')
    const [planFile] = /\/\S+\/plans\/\S+\.md/.exec(JSON.stringify(model.requests[0].messages))
    model.reply(tool('Write', { file_path: planFile, content: '# The plan' }))
    const card = await ask(world, tool('ExitPlanMode', {}))
    t.match(card, { kind: 'plan', input: { plan: '# The plan' } })
    await settle(world, card, 'deny', { message: 'Add tests' })
    t.match(model.requests.at(-1).said, 'Add tests')
    t.same(agent.all('configured'), [])
  })

  for (const mode of ['acceptEdits', 'default']) {
    await t.test(`an approved plan continues in ${mode}`, async (t) => {
      agent.handle({ type: 'configure', mode: 'plan' })
      await settle(world, await ask(world, tool('ExitPlanMode', {})), mode)
      t.equal(agent.all('configured').at(-1).mode, mode)
    })
  }

  // That mode takes a new process, and has its own test.
  for (const { id: mode } of agent.events[0].controls.modes.filter(({ id }) => id !== 'bypassPermissions')) {
    await t.test(`in ${mode}, questions wait for single, multiple and free answers`, async (t) => {
      agent.handle({ type: 'configure', mode })
      const card = await ask(world, tool('AskUserQuestion', { questions }))
      t.match(card, { kind: 'question', input: { questions } })
      await settle(world, card, 'allow', { answers: { 'One?': 'Red', 'Many?': ['Blue', 'Teal'], 'Own?': 'Mauve' } })
      t.match(model.requests.at(-1).said, /One\?"="Red.*Many\?"="Blue, Teal.*Own\?"="Mauve/s)
    })
  }
})
