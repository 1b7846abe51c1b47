// How the server keeps in step with the real Claude Code's own files, through idle times and crashes.
import { execFileSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { besideClaude, turnOf } from '../support/claude-terminal.js'
import { claudeEnv } from '../support/claude.js'
import { tempFolder } from '../support/folders.js'
import { isAlive } from '../support/processes.js'
import { failure, hold, text, tool } from '../support/scripted-model.js'
import { holdfast, startServer } from '../support/server.js'
import { until } from '../support/wait.js'

// Longer than any of the server's polls.
const { server, model, config, work, sh } = await besideClaude(t, ['--idle-seconds', '1.5'])

async function begin() {
  const { id } = await server.createSession({ agent: 'claude', cwd: work })
  return { id, client: await server.attach(id) }
}

/** The Claude Code that has this session open. */
const pidOf = ({ agentSessionId }) =>
  readdirSync(join(config, 'sessions'))
    .filter((name) => name.endsWith('.json'))
    .map((name) => JSON.parse(readFileSync(join(config, 'sessions', name), 'utf8')))
    .findLast(({ sessionId, pid }) => sessionId === agentSessionId && isAlive(pid)).pid

t.test('an idle Claude Code is released, though its file is followed', async (t) => {
  const { client } = await begin()
  await turnOf(client, 'Hello')
  const pid = pidOf(client.session)
  client.ws.close()
  await t.resolves(until(() => !isAlive(pid), 'the release', 15_000))
})

const adopt = (agentSessionId) => server.call('POST', '/v1/imports', { agentSessionId })
const act = (id, what) => server.call('POST', `/v1/sessions/${id}/${what}`)
const remembered = () => JSON.stringify(model.requests.at(-1).messages)
const projects = join(config, 'projects')
const fileOf = ({ agentSessionId }) => join(projects, work.replace(/[^a-z\d]/gi, '-'), `${agentSessionId}.jsonl`)
const ends = async (id) =>
  (await server.transcript(id)).flatMap(({ type, reason }) => (type === 'turn_end' ? reason : []))
const wait = (id) => holdfast(['wait', id], { env: { ...server.env, HOLDFAST_DATA: server.data } })

/** Kills a Claude Code and the keeper that is its parent. */
async function crash(pid) {
  const keeper = Number(execFileSync('ps', ['-o', 'ppid=', '-p', `${pid}`]))
  // Stopped first, so that neither can end the other.
  for (const each of [keeper, pid]) process.kill(each, 'SIGSTOP')
  for (const each of [pid, keeper]) process.kill(each, 'SIGKILL')
  await until(() => !isAlive(pid) && !isAlive(keeper))
}

t.test('what a dead turn left behind is shown, in no turn of its own', async (t) => {
  const { id, client } = await begin()
  model.reply(tool('Bash', { command: 'touch a' }))
  await client.send('Ask me')
  await client.sees({ type: 'approval_request' })
  const { session } = client
  await until(() => existsSync(fileOf(session)) && readFileSync(fileOf(session), 'utf8').includes('"tool_use"'))
  await crash(pidOf(session))
  await client.status('idle')
  model.reply(failure(500, 'api_error', 'No'))
  await turnOf(client, 'Fail')
  await adopt(session.agentSessionId)
  t.same(await ends(id), ['error', 'error'])
  t.equal((await wait(id)).code, 2)

  const pause = hold()
  model.reply(text('Said', pause, ' unheard'))
  await client.send('Slowly')
  await client.sees({ type: 'text_delta', text: 'Said' })
  const pid = pidOf(session)
  await server.kill()
  pause.release()
  await until(() => readFileSync(fileOf(session), 'utf8').includes('Said unheard'))
  await crash(pid)
  // As after a power cut, the keeper's journal has not reached the disk.
  rmSync(join(server.data, 'keepers'), { recursive: true })
  await server.start()
  await (await server.attach(id)).status('idle')
  await adopt(session.agentSessionId)
  const events = await server.transcript(id)
  t.same(await ends(id), ['error', 'error', 'interrupted'])
  t.equal(events.filter(({ text }) => text === 'Slowly').length, 1)
  t.match(events.at(-1), { type: 'assistant_text', text: 'Said unheard' })
})

t.test("an import has the terminal's model and whole outputs, and outlives Claude Code's files", async (t) => {
  const agentSessionId = randomUUID()
  const whole = (count) => Array.from({ length: count }, (_, n) => n + 1).join('\n')
  async function lastOutput(id) {
    const { full } = (await server.transcript(id)).findLast(({ type }) => type === 'tool_result')
    return (await server.call('GET', `/v1/sessions/${id}/blobs/${full.blob}`)).output.trimEnd()
  }
  model.reply(tool('Bash', { command: 'seq 1 20000' }))
  await sh(`claude --session-id ${agentSessionId} --model haiku --allowedTools Bash -p 'At the desk'`)
  const { id, model: shown } = await adopt(agentSessionId)
  t.ok((await lastOutput(id)) === whole(20000))

  rmSync(projects, { recursive: true })
  const client = await server.attach(id)
  await client.command({ type: 'configure', mode: 'acceptEdits' })
  model.reply(tool('Bash', { command: 'seq 1 200000' }))
  await turnOf(client, 'From the phone')
  t.match(remembered(), /At the desk.*From the phone/s)
  t.match(shown, 'haiku')
  t.equal(model.requests.at(-1).model, shown)
  t.ok((await lastOutput(id)) === whole(200000))
  t.match(await (await server.fetch(`/v1/sessions/${id}/export?format=markdown`)).text(), '\n199999\n')
  await until(async () => JSON.stringify(await server.call('GET', '/v1/search?q=199999')).includes(id), 'the search')

  // The running agent makes the file again, with only its last rows.
  await adopt(agentSessionId)
  rmSync(projects, { recursive: true })
  const { command } = await act(id, 'hand-back')
  await sh(`${command} -p 'Back at the desk'`)
  t.match(remembered(), /At the desk.*From the phone.*Back at the desk/s)

  await adopt(agentSessionId)
  await client.command({ type: 'configure', model: 'default' })
  rmSync(projects, { recursive: true })
  const fork = await act(id, 'fork')
  t.equal(fork.mode, 'acceptEdits')
  await server.call('DELETE', `/v1/sessions/${id}`)
  t.notOk(existsSync(join(server.data, 'agent-files', id)))
  rmSync(projects, { recursive: true })
  await turnOf(await server.attach(fork.id), 'In the fork')
  t.match(remembered(), /At the desk.*From the phone.*Back at the desk.*In the fork/s)
  t.notMatch(model.requests.at(-1).model, 'haiku', 'Default is the default')
})

t.test('a session with no copy gets one unopened, and resumes from a backup on a new machine', async (t) => {
  const { id, client } = await begin()
  await turnOf(client, 'Long ago')
  await server.stop()
  const folder = join(server.data, 'agent-files', id)
  rmSync(folder, { recursive: true })
  await server.start()
  const copy = fileOf(client.session).replace(projects, join(folder, 'claude-projects'))
  await until(() => existsSync(copy) && readFileSync(copy).equals(readFileSync(fileOf(client.session))), 'the copy')
  await turnOf(await server.attach(id), 'Just now')

  const [backup, data] = [join(tempFolder(), 'backup'), join(tempFolder(), 'data')]
  await holdfast(['backup', backup, '--data', server.data])
  await holdfast(['restore', backup, '--data', data])
  const home = tempFolder()
  const moved = await startServer(t, { args: [], data, home, env: claudeEnv({ home, modelUrl: model.url }) })
  await turnOf(await moved.attach(id), 'Elsewhere')
  t.match(remembered(), /Long ago.*Just now.*OK.*Elsewhere/s)
})
