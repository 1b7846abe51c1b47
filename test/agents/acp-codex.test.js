// The `holdfast` command, the real Codex, and a scripted model.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { tempFolder } from '../support/folders.js'
import { hold } from '../support/scripted-model.js'
import { holdfast, startServer } from '../support/server.js'
import { until } from '../support/wait.js'
import { calls, codexEnv, patches, responsesModel, runs, says, thinks } from './acp-codex-setup.js'

const [model, home] = [await responsesModel(t), tempFolder()]
// Left to these settings, Codex would ask for nothing.
const env = codexEnv(home, model.url, 'approval_policy = "never"\nsandbox_mode = "danger-full-access"')
// Codex wants a login only for this provider.
const guest = `guest=codex-acp -c model_provider=openai -c 'openai_base_url=${model.url}'`
const server = await startServer(t, {
  home,
  env,
  args: ['--agent', guest],
})
const { id, cwd } = await server.createSession({ agent: 'codex' })
let client = await server.attach(id)

const escalated = (command) => runs(command, { sandbox_permissions: 'require_escalated', justification: 'It writes' })
const outline = (events) =>
  events.map(({ type, text, name, reason }) => `${type} ${text ?? name ?? reason ?? ''}`.trim())
const find = (events, type) => events.find((event) => event.type === type)
const sentToModel = () => JSON.stringify(model.requests.at(-1).input)

/** Sends a message. `next` waits for an event of its turn, and `ended` gives them all. */
async function begin(text, more) {
  const { eventPos } = await client.send(text, more)
  const events = () => client.events.filter(({ pos }) => pos >= eventPos)
  const next = (type) => until(() => find(events(), type), type)
  async function answer(effect, message) {
    const card = await next('approval_request')
    const optionId = card.options.find((option) => option.effect === effect).id
    await client.command({ type: 'answer', approvalId: card.id, optionId, message })
    return card
  }
  return { next, answer, ended: () => next('turn_end').then(events) }
}

t.test('it streams, plans, asks before a command, and runs it once allowed', async (t) => {
  const pause = hold()
  const plan = calls('update_plan', { plan: [{ step: 'Make it', status: 'in_progress' }] })
  model.reply(thinks('A file, then.'), says('Making ', pause, 'it.'), plan)
  model.reply(escalated('touch made; echo hello'))
  model.reply(says('Done.'))
  const turn = await begin('Make a file')
  await until(() => Object.values(client.drafts).includes('Making '), 'the draft')
  pause.release()
  await turn.next('approval_request')
  t.notOk(existsSync(join(cwd, 'made')))
  const card = await turn.answer('allow_once')
  const events = await turn.ended()

  t.ok(existsSync(join(cwd, 'made')))
  t.same(card.input, { command: 'touch made; echo hello', description: 'It writes' })
  t.match(
    events.findLast(({ id }) => id === card.callId),
    { type: 'tool_result', output: 'hello\n' },
  )
  t.same(outline(events), [
    'user_message Make a file',
    'turn_start',
    'thinking A file, then.',
    'assistant_text Making it.',
    'tool_call TodoWrite',
    'tool_result TodoWrite',
    'tool_call Bash',
    'approval_request Bash',
    'approval_resolved',
    'tool_result Bash',
    'assistant_text Done.',
    'turn_end done',
  ])
  t.match(client.session, { mode: 'read-only', model: 'gpt-5.4', usage: { contextTokens: 1050 } })
})

t.test('a patch is shown as diffs; denied, it changes nothing, and the reason reaches the model', async (t) => {
  model.reply(patches('*** Add File: a.txt', '+one', '*** Add File: b.txt', '+two'))
  const turn = await begin('Write two')
  const card = await turn.answer('deny', 'Use Markdown')
  const events = await turn.ended()
  const edits = card.input.edits.map(({ file_path, new_string }) => `${file_path} ${new_string}`)
  t.same(edits.sort(), [`${cwd}/a.txt one\n`, `${cwd}/b.txt two\n`])
  t.notOk(existsSync(join(cwd, 'a.txt')))
  t.match(find(events, 'tool_result'), { isError: true, output: /Use Markdown/ })
  t.match(sentToModel(), /Use Markdown/)
  t.same(outline(events).slice(-2), ['assistant_text OK', 'turn_end done'])
})

t.test('Stop keeps the text so far, and a steer waits for the next turn', async (t) => {
  model.reply(says('Slowly', hold()))
  const turn = await begin('Write on')
  await until(() => Object.values(client.drafts).includes('Slowly'), 'the draft')
  await client.send('And this', { id: 'steer', delivery: 'steer' })
  await client.command({ type: 'interrupt' })
  const events = await turn.ended()
  t.match(events.slice(2), [{ type: 'message_queued' }, { text: 'Slowly', partial: true }, { reason: 'interrupted' }])
  t.match(await client.command({ type: 'cancel', messageId: 'steer' }), { type: 'ack' })
})

t.test("the model's error is readable", async (t) => {
  model.fail(401, 'Bad key')
  const events = await (await begin('Fail')).ended()
  t.match(events.slice(2), [{ level: 'error', text: /^Codex failed: [^{]*401[^{]*Bad key/ }, { reason: 'error' }])
})

t.test('its modes, models and commands are offered, and a choice applies', async (t) => {
  const controls = await server.call('GET', `/v1/sessions/${id}/controls`)
  t.match(controls, {
    steer: false,
    modes: [{ id: 'read-only', asks: true }, { asks: undefined }, { asks: undefined }],
    models: [{ id: 'gpt-5.4' }],
  })
  t.ok(controls.commands.some(({ name }) => name === 'compact'))

  await client.command({ type: 'configure', mode: 'full-access', model: 'gpt-5.2' })
  writeFileSync(join(cwd, 'list'), 'one\ntwo\n')
  model.reply(patches('*** Update File: list', '@@', ' one', '-two', '+2'))
  const upload = { method: 'POST', body: 'The attached words', headers: { 'content-type': 'text/plain' } }
  const { blob } = await (await server.fetch(`/v1/sessions/${id}/blobs`, upload)).json()
  const events = await (await begin('Edit it', { attachments: [{ blob, name: 'notes.txt' }] })).ended()
  t.match(find(events, 'tool_call'), { name: 'Edit', input: { old_string: 'one\ntwo\n', new_string: 'one\n2\n' } })
  t.equal(readFileSync(join(cwd, 'list'), 'utf8'), 'one\n2\n')
  t.equal(model.requests.at(-1).model, 'gpt-5.2')
  t.match(sentToModel(), /The attached words/)
})

t.test('after everything has stopped, it resumes with its memory and settings, and repeats nothing', async (t) => {
  await holdfast(['stop', '--data', server.data])
  await server.exited
  await server.start()
  client = await server.attach(id)
  const { head } = client.session
  await (await begin('Again')).ended()
  t.same(outline(client.events.slice(head)), ['user_message Again', 'turn_start', 'assistant_text OK', 'turn_end done'])
  t.match(sentToModel(), /Make a file/)
  t.equal(model.requests.at(-1).model, 'gpt-5.2')
  t.equal(client.session.mode, 'full-access')
})

t.test('a rewind restores what its shell did, and it starts afresh with only the kept conversation', async (t) => {
  const session = await server.createSession({ agent: 'codex' })
  const file = join(session.cwd, 'notes')
  writeFileSync(file, 'mine\n')
  client = await server.attach(session.id)
  await (await begin('Keep this')).ended()
  model.reply(escalated('echo spoiled > notes; touch stray'))
  const turn = await begin('Abandon this')
  await turn.answer('allow_once')
  const [{ pos: to }] = await turn.ended()
  t.equal(readFileSync(file, 'utf8'), 'spoiled\n')

  await client.command({ type: 'rewind', to })
  t.same([readFileSync(file, 'utf8'), existsSync(join(session.cwd, 'stray'))], ['mine\n', false])
  await client.sees({ code: 'started_afresh' })
  await (await begin('Go on')).ended()
  t.match(sentToModel(), /User: Keep this.*You: OK.*Go on/)
  t.notMatch(sentToModel(), /Abandon this|spoiled/)
})

t.test('with no login, it says so', async (t) => {
  client = await server.attach((await server.createSession({ agent: 'guest' })).id)
  const events = await (await begin('Hello')).ended()
  t.match(events.slice(2), [{ code: 'authentication_failed', text: /not logged in.*codex login/ }, { reason: 'error' }])
})

t.test("it does not start under an untrusted folder's own settings", async (t) => {
  const project = tempFolder()
  for (const name of ['.codex', 'src']) mkdirSync(join(project, name))
  writeFileSync(join(project, '.codex/config.toml'), '')
  const place = { agent: 'codex', cwd: join(project, 'src') }
  client = await server.attach((await server.createSession(place)).id)
  const events = await (await begin('Hello')).ended()
  t.match(events.slice(2), [{ code: 'folder_not_trusted', text: /config.toml.*trust the folder/ }, { reason: 'error' }])
  await server.createSession({ ...place, trust: true })
  t.match((await (await begin('Hello again')).ended()).at(-1), { reason: 'done' })
})

t.test('a session that another program began is listed, adopted once with its history, and continued', async (t) => {
  const other = await startServer(t, { home, env, args: [] })
  const { imports } = await other.call('GET', '/v1/imports?agent=codex')
  const { agentSessionId, title } = imports.find((each) => each.cwd === cwd)
  t.equal(title, 'Make a file')
  const adopt = () => other.call('POST', '/v1/imports', { agent: 'codex', agentSessionId })
  const adopted = await adopt()
  t.equal((await adopt()).id, adopted.id)

  client = await other.attach(adopted.id)
  t.same(outline(client.events.slice(1, 11)), [
    'user_message Make a file',
    'turn_start',
    'thinking A file, then.',
    'assistant_text Making it.',
    'tool_call TodoWrite',
    'tool_result TodoWrite',
    'tool_call Bash',
    'tool_result Bash',
    'assistant_text Done.',
    'turn_end done',
  ])
  t.match(client.events.slice(7), [{ input: { command: 'touch made; echo hello' } }, { output: /^hello\n$/ }])
  const events = await (await begin('Go on')).ended()
  t.same(outline(events), ['user_message Go on', 'turn_start', 'assistant_text OK', 'turn_end done'])
  t.equal(client.events.filter(({ text }) => text === 'Making it.').length, 1)
  t.match(sentToModel(), /Make a file/)
  const { command } = await other.call('POST', `/v1/sessions/${adopted.id}/hand-back`)
  t.match(command, `codex resume ${agentSessionId}`)
})
