// Agents that are started while a message is being written. It is the real Claude Code, in a folder with a hook.
import { randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { quote } from 'shlex'
import t from 'tap'
import { scripted } from '../agents/acp-setup.js'
import { variablesFor } from '../cli/support.js'
import { needsTmux, openTerminal } from '../cli/tmux.js'
import { button, composer, go, needsBrowser, openApp, reads, shareBrowser } from '../support/browser.js'
import { besideClaude, turnOf } from '../support/claude-terminal.js'
import { tempFolder } from '../support/folders.js'
import { isAlive } from '../support/processes.js'
import { until } from '../support/wait.js'

shareBrowser(t)
const acp = scripted()
const args = ['--max-agents', '2', '--agent', `scripted=${acp.command.map(quote).join(' ')}`]
const { server, model, config, work, sh } = await besideClaude(t, args)

function addHook(folder) {
  mkdirSync(join(folder, '.claude'))
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: 'echo Started | tee -a hook-ran' }] }] }
  writeFileSync(join(folder, '.claude', 'settings.json'), JSON.stringify({ hooks }))
}
addHook(work)

const namesIn = (...path) => (existsSync(join(...path)) ? readdirSync(join(...path), { recursive: true }) : [])
const keepers = () => namesIn(server.data, 'keepers').filter((name) => name.endsWith('.json'))
const claudes = () =>
  namesIn(config, 'sessions')
    .filter((name) => name.endsWith('.json'))
    .map((name) => parseInt(name))
    .filter(isAlive)
const conversations = () => namesIn(config, 'projects').filter((name) => name.endsWith('.jsonl'))
const hookRuns = () => (existsSync(join(work, 'hook-ran')) ? readFileSync(join(work, 'hook-ran')).length : 0)
const warmUp = (id) => server.call('POST', `/v1/sessions/${id}/warm-up`)
const plan = (fields) => server.call('POST', '/v1/agents/warm-up', { agent: 'claude', cwd: work, ...fields })
const release = (id) => server.call('POST', `/v1/sessions/${id}/hand-back`)
const remove = (id) => server.call('DELETE', `/v1/sessions/${id}`)

/** Resolves with the process ids of Claude Code, once this action has started one. */
async function started(action) {
  const before = hookRuns()
  await action()
  return until(() => hookRuns() > before && claudes().length > 0 && claudes(), 'Claude Code to start')
}

const id = randomUUID()

t.test('a new session takes the agent that was started for it, which had left no trace', async (t) => {
  const spare = await started(() => Promise.all([plan({ id }), plan({ id })]))
  t.same([keepers().length, model.requests, conversations()], [1, [], []])
  t.same(await server.call('GET', '/v1/sessions'), { sessions: [] })
  t.same((await server.call('GET', '/v1/recent-folders')).folders, [])
  await server.createSession({ id, agent: 'claude', cwd: work })
  t.match((await turnOf(await server.attach(id), 'First')).at(-1), { reason: 'done', checkpoint: { before: String } })
  t.same(claudes(), spare)
})

t.test('a released session is left as it is, and its spare follows its settings', async (t) => {
  await release(id)
  const client = await server.attach(id)
  const before = await server.session(id)
  const first = await started(() => warmUp(id))
  t.same(await server.session(id), before)
  t.equal(model.requests.length, 1)
  const second = await started(() => server.command(id, { type: 'configure', id: 'plan', mode: 'plan' }))
  t.notSame(second, first)
  await turnOf(client, 'Second')
  t.same(claudes(), second)
  t.match(JSON.stringify(model.requests.at(-1).messages), /First.*Second/s)
  t.match(await server.session(id), { mode: 'plan', openInTerminal: undefined })
})

t.test('a spare that has missed a turn in a terminal is not used', async (t) => {
  await release(id)
  await started(() => warmUp(id))
  await sh(`claude --resume ${(await server.session(id)).agentSessionId} -p Behind`)
  await turnOf(await server.attach(id), 'Third')
  t.match(JSON.stringify(model.requests.at(-1).messages), /Second.*Behind.*Third/s)
})

t.test('spares keep within the cap, and make way for an agent that is needed', async (t) => {
  const [own] = keepers()
  await plan({ id: randomUUID() })
  const both = keepers()
  await plan({ id: randomUUID() })
  t.same([keepers(), both.length], [both, 2])
  const other = await server.createSession({ agent: 'demo', text: '/echo Hi' })
  await until(() => !both.every((name) => keepers().includes(name)), 'the spare to go')
  await remove(other.id)
  t.same(keepers(), [own])
})

t.test('an ACP agent opens no session before the message, and no untrusted folder', async (t) => {
  const request = { id: randomUUID(), agent: 'scripted', cwd: tempFolder() }
  await release(id)
  await plan(request)
  t.same(keepers(), [])
  await plan({ ...request, trust: true })
  const [spare] = keepers()
  await until(() => existsSync(JSON.parse(acp.command[2]).log) && acp.got('initialize').length > 0)
  t.same(acp.got('session/new'), [])
  await server.createSession({ ...request, trust: true })
  t.match((await turnOf(await server.attach(request.id), 'Hi')).at(-1), { reason: 'done' })
  t.same([keepers(), acp.got('session/new').length], [[spare], 1])
  await remove(request.id)
})

t.test('a spare with more trust than its session has is not used, and none runs an untrusted hook', async (t) => {
  const request = { id: randomUUID(), agent: 'claude', cwd: tempFolder() }
  await plan({ ...request, trust: true })
  const trusting = keepers()
  await server.createSession(request)
  await turnOf(await server.attach(request.id), 'Hi')
  t.notSame(keepers(), trusting)
  await release(request.id)
  addHook(request.cwd)
  await warmUp(request.id)
  const spare = keepers()
  await turnOf(await server.attach(request.id), 'Again')
  t.same([keepers(), existsSync(join(request.cwd, 'hook-ran'))], [spare, false])
  await remove(request.id)
})

t.test('a reader starts nothing, and a spare goes with an archive, a deletion or a killed server', async (t) => {
  const token = (await server.call('POST', `/v1/sessions/${id}/shares`, {})).link.split('#share=')[1]
  t.match(await server.request('POST', `/v1/sessions/${id}/warm-up`, undefined, token), { status: 403 })
  const session = await server.createSession({ agent: 'claude', cwd: work })
  const archive = (archived) => server.command(session.id, { type: 'configure', id: `${archived}`, archived })
  await warmUp(session.id)
  await archive(true)
  await until(() => keepers().length === 0)
  await archive(false)
  await warmUp(session.id)
  t.equal(keepers().length, 1)
  await remove(session.id)
  t.same(keepers(), [])

  const before = [conversations(), model.requests.length, await server.session(id)]
  const never = randomUUID()
  await started(() => plan({ id: never }))
  await started(() => warmUp(id))
  await server.restart('SIGKILL')
  t.same([keepers(), claudes(), existsSync(join(server.data, 'agent-files', never))], [[], [], false])
  t.same([conversations(), model.requests.length, await server.session(id)], before)
})

t.test('typing in the app starts the agent, in a conversation and for a new session', needsBrowser, async (t) => {
  const page = await openApp(t, server, { route: `/s/${id}` })
  async function write(box, reply) {
    t.same(keepers(), [])
    const spare = await started(() => box.pressSequentially('Hello'))
    model.reply(reply)
    await button(page, 'Send').click()
    await reads(page, reply)
    await button(page, 'Send').waitFor()
    t.same(claudes(), spare)
    await release(page.url().split('/').at(-1))
  }
  await write(composer(page), 'From a released one')
  // New session has the login checked, by a Claude Code of its own, unless the verdict is known.
  await server.call('GET', '/v1/agents/claude/status')
  await go(page, '/new')
  await write(page.getByRole('textbox', { name: 'Task' }), 'From a new one')
})

t.test('so does typing in a terminal, and an unused agent is ended', needsTmux, async (t) => {
  await server.stop()
  args.push('--idle-seconds', '1')
  await server.start()
  const terminal = await openTerminal(t, { env: variablesFor(server.data) })
  await terminal.enter(`holdfast attach ${id}`)
  await terminal.shows('/help')
  t.same(keepers(), [])
  await started(() => terminal.type('Never sent'))
  await until(() => keepers().length + claudes().length === 0, 'the agent to be ended')
})
