import { randomUUID } from 'node:crypto'
import { chmodSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { outline } from '../support/agent-host.js'
import { failure, hold, text, tool } from '../support/scripted-model.js'
import { until } from '../support/wait.js'
import { only, setUp, started, write } from './claude-setup.js'

/** Claude Code names each of its live processes in its own folder, here a new one. */
const pidIn = (config) => until(() => parseInt(readdirSync(join(config, 'sessions'))[0]))

t.test('an API error ends the turn once, says what to do, and the next prompt works', async (t) => {
  const { agent, model } = await started(t)
  for (const [reply, expected] of [
    [failure(429, 'rate_limit_error', 'Slow down'), /Slow down.*Wait for the limit/],
    [failure(401, 'authentication_error', 'invalid x-api-key'), /log in with `claude`/],
    [failure(500, 'api_error', 'Broken'), /Broken.*try again/],
  ]) {
    model.reply(reply)
    const events = await agent.turn('hello')
    t.same(outline(events), ['taken', 'notice', 'turn_end'])
    t.match(only(events, 'notice'), [{ level: 'error', text: expected }])
    t.equal(events.at(-1).reason, 'error')
  }
  t.equal((await agent.turn('again')).at(-1).reason, 'done')

  model.reply(text(hold()))
  agent.send('in mid-turn')
  agent.handle({ type: 'configure', mode: 'bypassPermissions' })
  t.match(await agent.next('notice', ({ code }) => code === 'not_configured'), { text: /did not change the mode/ })
  t.equal((await agent.next('configured')).mode, 'default', 'a refused mode is put back')
})

t.test('a broken stream drops its draft, and is retried or continued', async (t) => {
  const { agent, model } = await started(t, {}, { CLAUDE_CODE_MAX_RETRIES: '1' })

  async function cut(...before) {
    const from = agent.events.length
    const pause = hold()
    model.reply(...before, text('lost', pause))
    agent.send('hello')
    const draft = await agent.next('text_delta', ({ text }) => text === 'lost')
    pause.cut()
    t.equal((await agent.next('turn_end')).reason, 'done')
    t.equal((await agent.next('draft_dropped')).id, draft.id)
    return agent.events.slice(from)
  }

  const retried = await cut()
  t.same(outline(retried), ['taken', 'draft_dropped', 'notice', 'assistant_text', 'turn_end'])
  t.match(only(retried, 'notice'), [{ code: 'retrying', text: /connection/ }])

  const continued = await cut('kept')
  t.same(outline(continued), ['taken', 'assistant_text', 'draft_dropped', 'assistant_text', 'turn_end'])
})

t.test('a reply that Claude Code discards is retracted', async (t) => {
  const { agent, model } = await started(t)
  // It claims to call a tool, and has no call.
  model.reply({ ...text('discarded'), id: 'no-call' })
  const events = await agent.turn('hello')
  t.same(outline(events), ['taken', 'assistant_text', 'retracted', 'assistant_text', 'turn_end'])
  t.same(only(events, 'retracted')[0].ids, [only(events, 'assistant_text')[0].id])
})

t.test('a subscription limit says when it resets', async (t) => {
  const { agent, model } = await started(t, {}, { ANTHROPIC_API_KEY: '', CLAUDE_CODE_OAUTH_TOKEN: 'test-token' })
  model.reply(
    failure(429, 'rate_limit_error', 'Limit reached', {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-reset': '4102444800',
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
    }),
  )
  const events = await agent.turn('hello')
  t.match(only(events, 'notice')[0], { code: 'usage_limit', text: /is reached.*2100-01-01 00:00 UTC/ })
  t.equal(events.at(-1).reason, 'error')
})

t.test('with no login it says how to log in', async (t) => {
  const { agent } = await started(t, {}, { ANTHROPIC_API_KEY: '' })
  t.match(only(await agent.turn('hello'), 'notice'), [{ text: /^Not logged in\. On the machine.*`claude`/ }])
})

t.test('a resume that fails says so, and starts afresh', async (t) => {
  const resume = randomUUID()
  const { agent } = await started(t, { resume })
  t.match(await agent.next('notice'), { code: 'resume_failed', text: /starts afresh.*No conversation found/ })
  t.equal((await agent.turn('hello')).at(-1).reason, 'done')
  t.not((await agent.next('identified')).agentSessionId, resume)
})

t.test('a start that fails gives its cause, and keeps the conversation to resume', async (t) => {
  const { launch, home } = await setUp(t)
  const broken = write(home, 'broken', '#!/bin/sh\necho "Out of cheese" >&2\nexit 3\n')
  chmodSync(broken, 0o755)
  for (const [path, code, text] of [
    [join(home, 'absent'), 'program_missing', /absent.*--claude-path/],
    [write(home, 'plain', 'not a program'), 'program_missing', /EACCES/],
    [broken, 'agent_exited', /Out of cheese/],
  ]) {
    const agent = launch({ resume: randomUUID() }, { path })
    t.match(await agent.next('exited'), { code, text })
    t.equal(agent.events.length, 1)
  }
})

t.test('when it is killed, an unread prompt is returned before the exit is reported', async (t) => {
  const { agent, model, config } = await started(t)
  model.reply(tool('Bash', { command: 'touch a' }))
  agent.send('hello')
  await agent.next('approval_request')
  const messageId = agent.send('unread')
  process.kill(await pidIn(config), 'SIGKILL')
  await agent.next('exited')
  t.match(agent.events.slice(-2), [{ type: 'returned', messageId }, { text: /SIGKILL/ }])
})

t.test('close ends the process, mid-turn too', async (t) => {
  const { agent, model, config } = await started(t)
  const pause = hold()
  model.reply(pause)
  agent.send('hello')
  await pause.reached
  const pid = await pidIn(config)
  await agent.close()
  t.throws(() => process.kill(pid, 0), { code: 'ESRCH' })
})
