// The main job: the `holdfast` command, the real Claude Code, and a scripted model.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { claudeEnv } from '../support/claude.js'
import { tempFolder } from '../support/folders.js'
import { hold, scriptedModel, text, thinking, tool } from '../support/scripted-model.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'

async function start(t, args = [], change = {}) {
  const [model, home] = [await scriptedModel(t), tempFolder()]
  const server = await startServer(t, { args, home, env: { ...claudeEnv({ home, modelUrl: model.url }), ...change } })
  const { id, cwd } = await server.createSession({ agent: 'claude' })
  return { model, server, home, id, cwd, client: await server.attach(id) }
}

const allow = (client, { id, options }) =>
  client.command({ type: 'answer', approvalId: id, optionId: options.find(({ effect }) => effect === 'allow_once').id })
const outline = (events) =>
  events.map(({ type, text, reason }) => [type, text ?? (type === 'turn_end' ? reason : [])].flat().join(' '))
t.jobs = 2

t.test('send, steer, approve, drop, attach again, restart: every device has the same conversation', async (t) => {
  const { model, server, id, cwd, client: phone } = await start(t, [], { CLAUDECODE: '1' })
  const laptop = await server.attach(id)
  const pause = hold()
  model.reply(thinking('A file, then.'), text('Making ', pause, 'it.'), tool('Bash', { command: 'touch made' }))
  model.reply('Done, and noted.')

  await phone.send('Make a file')
  await until(() => Object.values(phone.drafts).includes('Making '), 'the draft')
  phone.ws.terminate()
  pause.release()
  const card = await laptop.sees({ type: 'approval_request' })
  await laptop.send('Be brief', { delivery: 'steer' })

  const { pos, ts } = phone.events.at(-1)
  const back = await server.attach(id, { after: `${pos}-${ts}` })
  await allow(back, card)
  await Promise.all([back.sees({ type: 'turn_end' }), laptop.sees({ type: 'turn_end' })])
  t.ok(existsSync(join(cwd, 'made')))
  t.same(outline(laptop.events), [
    'session_init',
    'user_message Make a file',
    'turn_start',
    'thinking A file, then.',
    'assistant_text Making it.',
    'tool_call',
    'approval_request',
    'message_queued Be brief',
    'approval_resolved',
    'tool_result',
    'user_message Be brief',
    'assistant_text Done, and noted.',
    'turn_end done',
  ])
  t.same([...phone.events, ...back.events], laptop.events)

  await server.restart()
  const tablet = await server.attach(id)
  t.same(
    tablet.events.map((event) => ({ ...event, stamp: undefined })),
    laptop.events.map((event) => ({ ...event, stamp: undefined })),
  )
  await tablet.send('And now?')
  await tablet.sees({ type: 'assistant_text', text: 'OK' })
  t.match(JSON.stringify(model.requests.at(-1).messages), /Make a file.*Be brief.*And now\?/s, 'Claude remembers')
})

t.test('the server is killed with a card open and again mid-tool, and Claude never notices', async (t) => {
  const { model, server, id, cwd, client } = await start(t)
  model.reply(tool('Bash', { command: 'echo ran >> runs; until [ -e go ]; do sleep 0.05; done; echo finished' }))
  await client.send('Run it')
  const card = await client.sees({ type: 'approval_request' })
  await server.restart('SIGKILL')

  t.match(await allow(await server.attach(id), card), { type: 'ack' })
  await until(() => existsSync(join(cwd, 'runs')), 'the tool to start')
  await server.kill()
  writeFileSync(join(cwd, 'go'), '')
  await until(() => model.requests.length === 2, 'the turn to go on with no server')
  await server.start()

  const after = await server.attach(id)
  await after.sees({ type: 'turn_end' })
  t.same(outline(after.events).slice(3), [
    'tool_call',
    'approval_request',
    'approval_resolved',
    'tool_result',
    'assistant_text OK',
    'turn_end done',
  ])
  t.equal(readFileSync(join(cwd, 'runs'), 'utf8'), 'ran\n')
})

t.test('a schedule keeps its agent through a restart of the server, and lets it go when it is stopped', async (t) => {
  const { model, server, home, id, client } = await start(t, ['--idle-seconds', '0.3'])
  const session = () => server.call('GET', `/v1/sessions/${id}`)
  model.reply(tool('CronCreate', { cron: '0 0 1 1 *', prompt: 'Say happy new year' }))
  await client.send('Remind me')
  await client.sees({ type: 'turn_end' })
  const agents = () => readdirSync(join(home, '.claude/sessions')).filter((name) => name.endsWith('.json'))
  const before = agents()
  await server.restart()

  const after = await server.attach(id)
  await after.send('Still there?')
  await until(() => after.events.filter(({ type }) => type === 'turn_end').length === 2)
  t.same(agents(), before, 'it is the same process')
  const { tasks } = await session()
  t.match(tasks, [{ kind: 'schedule', description: /Say happy new year$/ }])
  await after.command({ type: 'stop_task', taskId: tasks[0].id })
  after.ws.terminate()
  await until(() => agents().length === 0, 'the release')
})

t.test("a folder's own hooks run only once the user has trusted it", async (t) => {
  const { server } = await start(t)
  const cwd = tempFolder()
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: 'command', command: 'touch hooked' }] }] }
  mkdirSync(join(cwd, '.claude'))
  writeFileSync(join(cwd, '.claude/settings.json'), JSON.stringify({ hooks }))
  for (const trust of [undefined, true]) {
    const client = await server.attach((await server.createSession({ agent: 'claude', cwd, trust })).id)
    await client.send('Hello')
    await client.sees({ type: 'turn_end', reason: 'done' })
    t.equal(existsSync(join(cwd, 'hooked')), !!trust)
    t.equal((await server.call('GET', `/v1/folders?${new URLSearchParams({ path: cwd })}`)).trusted, trust)
  }
})

for (const { cause, args, change, advice } of [
  { cause: 'a missing program', args: ['--claude-path', '/no/such/claude'], advice: '/no/such/claude' },
  { cause: 'no login', change: { ANTHROPIC_API_KEY: undefined }, advice: /log ?in/i },
]) {
  t.test(`${cause} is named in the transcript, below the message`, async (t) => {
    const { client } = await start(t, args, change)
    await client.send('Hello')
    await client.sees({ type: 'turn_end', reason: 'error' })
    t.match(client.events.slice(1), [
      { text: 'Hello' },
      { type: 'turn_start' },
      { level: 'error', text: advice },
      { type: 'turn_end' },
    ])
  })
}
