import t from 'tap'
import { MAX_AGENT_LINE_BYTES } from '#schemas/limits.js'
import { outline } from '../support/agent-host.js'
import { isAlive } from '../support/processes.js'
import { until } from '../support/wait.js'
import { call, chunk, hostScripted, only, scripted, startScripted } from './acp-setup.js'

const history = [chunk('user_message', 'Old'), chunk('agent_message', 'Older'), call('c', { status: 'completed' })]
const modes = { currentModeId: 'wild', availableModes: ['plan', 'wild', 'ask'].map((id) => ({ id, name: id })) }
const askingMode = { id: 'ask', label: 'Ask' }
const ids = (choices) => choices.map(({ id }) => id)
t.jobs = 2

for (const late of [false, true]) {
  t.test(`history that is replayed ${late ? 'after' : 'before'} the answer to a load is not said again`, async (t) => {
    const agent = await startScripted(t, { can: { loadSession: true }, history, late }, { resume: 'old' })
    await agent.turn('New')
    t.same(outline(agent.events), ['taken', 'assistant_text', 'turn_end'])
    t.match(agent.all('assistant_text'), [{ text: /^Heard: New$/ }])
    t.match(agent.got('session/prompt'), [{ sessionId: 'old' }])
  })
}

for (const [code, profile] of Object.entries({
  resume_unsupported: {},
  resume_failed: { can: { loadSession: true }, fail: { 'session/load': [-32002, 'Resource not found'] } },
})) {
  t.test(`an agent that starts afresh says so: ${code}`, async (t) => {
    const agent = await startScripted(t, profile, { resume: 'old' })
    t.match(agent.all('notice'), [{ code, text: /does not remember the messages above/ }])
    t.match((await agent.turn('Hi')).at(-1), { reason: 'done' })
    t.not((await agent.next('identified')).agentSessionId, 'old')
  })
}

t.test('a message past the limit ends the agent, with the cause', async (t) => {
  const agent = await startScripted(t)
  agent.begin({ flood: MAX_AGENT_LINE_BYTES })
  t.match(await agent.next('exited'), { code: 'output_too_large', text: /over the limit/ })
})

t.test('it starts in the mode that asks, and its settings are followed both ways', async (t) => {
  const models = { currentModelId: 'b', availableModels: ['a', 'b'].map((modelId) => ({ modelId, name: modelId })) }
  const agent = await startScripted(t, { opened: { modes, models } }, { model: 'a' }, { askingMode })
  t.same(
    [ids(agent.controls.modes), ids(agent.controls.models)],
    [
      ['ask', 'plan', 'wild'],
      ['b', 'a'],
    ],
  )
  t.match(await agent.next('configured'), { mode: 'ask', model: 'a' })
  t.match(agent.got('session/set_model'), [{ modelId: 'a' }])

  for (const mode of ['wild', 'plan']) agent.handle({ type: 'configure', mode })
  t.match(await agent.next('configured'), { mode: 'plan' }, 'the choice in between is not reported')
  t.same(
    agent.got('session/set_mode').map(({ modeId }) => modeId),
    ['ask', 'wild', 'plan'],
  )

  const availableCommands = [{ name: 'web', description: 'Search', input: { hint: 'words' } }]
  const events = await agent.play(
    { sessionUpdate: 'current_mode_update', currentModeId: 'ask' },
    '[MODE_UPDATE] wild',
    { sessionUpdate: 'available_commands_update', availableCommands },
  )
  t.match(only(events, 'configured', 'controls', 'assistant_text'), [
    { mode: 'ask' },
    { mode: 'wild' },
    { controls: { commands: [{ name: 'web', hint: 'words' }] } },
  ])
  t.same(agent.all('assistant_text'), [])
})

const noModes = { opened: { modes }, fail: { 'session/set_mode': [-32603, 'Not here'] } }

t.test('a mode that is refused is taken back', async (t) => {
  const agent = await startScripted(t, noModes)
  await agent.next('configured')
  agent.handle({ type: 'configure', mode: 'plan' })
  t.match(await agent.next('configured'), { mode: 'wild' })
  t.match(agent.all('notice'), [{ code: 'not_configured', text: /Not here/ }])
})

t.test('an agent that cannot be made to ask does not run', async (t) => {
  const agent = hostScripted(t, noModes, {}, { askingMode })
  t.match(await agent.next('exited'), { text: /Not here/ })
  t.same(agent.all('ready'), [])
})

t.test('a crash is told with the end of its stderr, as plain text', async (t) => {
  const agent = await startScripted(t)
  agent.begin('Last words', { crash: `${'noise\n'.repeat(2000)}\x1b[31mOut of cheese\x1b[0m` })
  const { code, text } = await agent.next('exited')
  t.equal(code, 'agent_exited')
  t.match(text, /^Scripted exited \(code 3\)\.\n.*noise\nOut of cheese$/s)
  t.ok(text.length < 2500)
  t.match(agent.all('text_delta'), [{ text: 'Last words' }])
})

t.test('a login that runs out ends the agent, so that the next one reads the new login', async (t) => {
  const agent = await startScripted(t, {}, {}, { login: 'scripted login' })
  agent.begin({ error: [-32000, 'Authentication required'] })
  t.match(await agent.next('exited'), { code: 'authentication_failed', text: /run `scripted login`/ })
})

t.test('a program that is missing, or is no agent of this version, is named as that', async (t) => {
  const exit = (profile, options) => hostScripted(t, profile, {}, options).next('exited')
  t.match(await exit({}, { command: ['not-there'] }), { code: 'program_missing', text: /not-there.*--agent/ })
  t.match(await exit({}, { command: ['sh', '-c', 'echo Bad flag >&2; exit 2'] }), { text: /code 2\)\.\nBad flag/ })
  t.match(await exit({ version: 9 }), { text: /version 9 of ACP/ })
})

t.test('an agent that ignores the end of its input and SIGTERM is ended, under a wrapper too', async (t) => {
  const { command, got } = scripted({ stubborn: true })
  const agent = await startScripted(t, {}, {}, { command: ['sh', '-c', '"$@"; true', 'sh', ...command] })
  await agent.close()
  const [{ pid }] = got('start')
  t.ok(await until(() => !isAlive(pid)))
})
