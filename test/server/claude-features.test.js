// One conversation with the real Claude Code, through the real server.
import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import t from 'tap'
import { besideClaude, turnOf } from '../support/claude-terminal.js'
import { isAlive } from '../support/processes.js'
import { failure, hold, text, tool } from '../support/scripted-model.js'
import { until } from '../support/wait.js'

const IDLE_SECONDS = 0.3
const { server, model, config, work } = await besideClaude(t, ['--idle-seconds', `${IDLE_SECONDS}`])
const { id } = await server.createSession({ agent: 'claude', cwd: work })
let client = await server.attach(id)
const outline = (events) => events.slice(2).map(({ type, code, reason }) => code ?? reason ?? type)
const agentPid = () => parseInt(readdirSync(join(config, 'sessions')).find((name) => name.endsWith('.json')))

/** Has the model make a call that needs an answer. */
async function card(call) {
  model.reply(call)
  const turn = turnOf(client, 'Go')
  const { id: approvalId, ...request } = await client.sees({ type: 'approval_request', callId: call.id })
  return {
    ...request,
    turn,
    answer: (optionId, more) => client.command({ type: 'answer', approvalId, optionId, ...more }),
  }
}

t.test('a wrong answer to questions is refused and the card stays; the right one reaches the model', async (t) => {
  const options = ['Red', 'Blue'].map((label) => ({ label, description: label }))
  const ask = (question) => ({ question, header: 'Colour', options, multiSelect: question === 'Many?' })
  const { kind, answer, turn } = await card(tool('AskUserQuestion', { questions: ['One?', 'Many?', 'Own?'].map(ask) }))
  t.equal(kind, 'question')
  const answers = { 'One?': 'Red', 'Many?': ['Blue', 'Teal'], 'Own?': 'Mauve' }
  for (const wrong of [undefined, { 'One?': 'Red' }, { ...answers, 'One?': ['Red', 'Blue'] }])
    t.match(await answer('allow', { answers: wrong }), { type: 'error' })
  t.equal((await server.session(id)).status, 'waiting')
  await answer('allow', { answers })
  await turn
  t.match(model.requests.at(-1).said, /One\?"="Red.*Many\?"="Blue, Teal.*Own\?"="Mauve/s)
})

t.test("a rejected plan's feedback reaches the model, and an approved one goes on in the chosen mode", async (t) => {
  await client.command({ type: 'configure', mode: 'plan' })
  const rejected = await card(tool('ExitPlanMode', {}))
  await rejected.answer('deny', { message: 'Add tests' })
  await rejected.turn
  t.match(model.requests.at(-1).said, 'Add tests')
  t.same([rejected.kind, client.session.mode], ['plan', 'plan'])

  const approved = await card(tool('ExitPlanMode', {}))
  model.reply(tool('Write', { file_path: join(work, 'made'), content: '' }))
  await approved.answer('acceptEdits')
  await approved.turn
  t.equal(client.session.mode, 'acceptEdits')
  t.ok(existsSync(join(work, 'made')), 'the edit needed no card')
})

t.test('/compact, /clear, a limit and an exit each end once, and the next prompt works', async (t) => {
  const works = async () => t.same(outline(await turnOf(client, 'Next')), ['assistant_text', 'done'])
  t.same(outline(await turnOf(client, '/compact')), ['compacted', 'done'])
  await works()
  t.same(outline(await turnOf(client, '/clear')), ['cleared', 'done'])
  await works()
  model.reply(failure(429, 'rate_limit_error', 'Slow down'))
  const limited = await turnOf(client, 'Too much')
  t.same(outline(limited), ['rate_limit', 'error'])
  t.match(limited[2].text, /Slow down\. Wait for the limit to reset/)
  await works()
  const pid = agentPid()
  process.kill(pid, 'SIGTERM')
  await until(() => !isAlive(pid))
  await works()
  t.match(JSON.stringify(model.requests.at(-1).messages), 'Too much')
  t.ok(client.session.usage.costUsd > 0 && client.session.usage.contextTokens < client.session.usage.contextLimit)
})

t.test('background work keeps its agent with nobody attached, and the turn that follows is recorded', async (t) => {
  const pause = hold()
  model.replyTo(
    'Delegate',
    tool('Agent', { description: 'Count', prompt: 'SUBTASK', subagent_type: 'general-purpose' }),
  )
  model.replyTo('SUBTASK', text(pause, 'Counted'))
  model.replyTo('Counted', 'It has reported')
  const { pos } = (await turnOf(client, 'Delegate')).at(-1)
  t.has(client.session, { running: false, background: 1 })
  client.ws.close()
  const pid = agentPid()
  await sleep(IDLE_SECONDS * 3000)
  t.ok(isAlive(pid))
  pause.release()
  await until(() => !isAlive(pid), 'the agent to be released afterwards')
  client = await server.attach(id)
  t.match(client.events.slice(pos), [
    { type: 'assistant_text', text: 'Counted', parent: String },
    { code: 'background_task' },
    { type: 'turn_start' },
    { text: 'It has reported' },
    { type: 'turn_end', reason: 'done' },
  ])
})

t.test('a hand-back waits until background tasks are stopped', async (t) => {
  const { answer, turn } = await card(
    tool('Bash', { command: 'node -e "setInterval(() => {}, 1e3)"', run_in_background: true }),
  )
  await client.send('A steer', { delivery: 'steer' })
  await answer('allow')
  await turn
  const pid = agentPid()
  t.match((await server.request('POST', `/v1/sessions/${id}/hand-back`)).body, { code: 'session_busy' })
  await client.command({ type: 'interrupt' })
  await until(async () => (await server.request('POST', `/v1/sessions/${id}/hand-back`)).status === 200)
  t.notOk(isAlive(pid))
})

t.test("catching up with Claude Code's own file has added nothing to all of that", async (t) => {
  await turnOf(client, '/exit')
  await client.command({ type: 'configure', model: 'haiku' })
  await turnOf(client, '/context')
  await turnOf(client, 'Last')
  t.same(
    (await server.transcript(id)).filter(({ at }) => at),
    [],
  )
})
