// Sessions move between the real Claude Code in a terminal and the real server.
import { randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { besideClaude, turnOf } from '../support/claude-terminal.js'
import { isAlive } from '../support/processes.js'
import { needs } from '../support/programs.js'
import { hold, text, tool } from '../support/scripted-model.js'
import { until } from '../support/wait.js'

const { server, model, config, work, sh, terminal } = await besideClaude(t)
const adopt = (agentSessionId) => server.call('POST', '/v1/imports', { agentSessionId })
const listed = async () => (await server.call('GET', '/v1/imports')).imports
const act = (id, what) => server.call('POST', `/v1/sessions/${id}/${what}`)
const said = async (id) =>
  (await server.transcript(id)).flatMap(({ type, text, code }) => (type === 'notice' ? code : (text ?? [])))
const remembered = () => JSON.stringify(model.requests.at(-1).messages)
const processes = () => readdirSync(join(config, 'sessions')).filter((name) => name.endsWith('.json'))

t.test('projects whose folders Claude Code names alike are each listed under their own', async (t) => {
  const folders = ['项目', '文档', 'a.b_c d'].map((name) => join(work, name))
  for (const folder of folders) mkdirSync(folder)
  await Promise.all(folders.map((folder) => sh('claude -p "In $(basename "$PWD")"', folder)))
  t.equal(readdirSync(join(config, 'projects')).length, 2)
  t.same(
    (await listed()).map(({ cwd, title }) => `${cwd}: ${title}`).sort(),
    [`${folders[0]}: In 项目`, `${folders[1]}: In 文档`, `${folders[2]}: In a.b_c d`].sort(),
  )
})

t.test('a session goes back and forth, through a compaction, and has every turn once', async (t) => {
  const { agentSessionId } = (await listed()).find(({ cwd }) => cwd.endsWith('a.b_c d'))
  const resume = `claude --resume ${agentSessionId}`
  model.reply('<summary>THE SUMMARY</summary>')
  await sh(`${resume} -p /compact && ${resume} -p 'After it'`, join(work, 'a.b_c d'))
  const { id } = await adopt(agentSessionId)
  const before = ['In a.b_c d', 'OK', 'compacted', '/compact', 'After it', 'OK']
  t.same(await said(id), before)

  const client = await server.attach(id)
  await turnOf(client, 'From the phone')
  t.match(remembered(), /THE SUMMARY.*After it.*From the phone/s)
  const { command } = await act(id, 'hand-back')
  t.same(processes(), [], 'Holdfast has let go')
  await sh(`${command} -p 'From the desk'`)
  await client.sees({ text: 'From the desk' })
  t.equal((await adopt(agentSessionId)).id, id)
  await server.restart()
  t.equal((await adopt(agentSessionId)).id, id)
  t.same(await said(id), [...before, 'From the phone', 'OK', 'From the desk', 'OK'])
  t.same(
    (await listed()).flatMap(({ sessionId }) => sessionId ?? []),
    [id],
  )
})

t.test('a session born here catches up with turns made behind its back, and so does its agent', async (t) => {
  const { id } = await server.createSession({ agent: 'claude', cwd: work })
  const client = await server.attach(id)
  const pause = hold()
  model.reply(text(pause, 'OK'))
  const first = turnOf(client, 'Born here')
  await pause.reached
  t.match(await server.request('POST', `/v1/sessions/${id}/hand-back`), { status: 409, body: { code: 'session_busy' } })
  pause.release()
  await first
  t.equal((await listed()).length, 3, 'it is not offered for import')

  await sh(`claude --resume ${client.session.agentSessionId} -p Unannounced`)
  await turnOf(client, 'Back here')
  t.same(await said(id), ['Born here', 'OK', 'Unannounced', 'OK', 'Back here', 'OK'])
  t.match(remembered(), /Born here.*Unannounced.*Back here/s)
})

t.test('while a terminal has a session open', needs('tmux'), async (t) => {
  const agentSessionId = randomUUID()
  model.reply('First reply')
  const desk = terminal(t, '--session-id', agentSessionId, '--permission-mode', 'default', 'At the desk')
  await desk.shows('First reply')
  t.match(await until(async () => (await listed()).find((each) => each.agentSessionId === agentSessionId)), {
    openInTerminal: true,
  })
  const { id } = await adopt(agentSessionId)
  const client = await server.attach(id)
  const story = ['At the desk', 'First reply', 'Still here', 'Second reply']

  await t.test('it is followed, and takes no message', async (t) => {
    model.reply('Second reply')
    await desk.type('Still here')
    await client.sees({ text: 'Second reply' })
    await until(() => client.events.at(-1).type === 'turn_end')
    t.same(await said(id), story)
    t.match(await server.command(id, { id: 'refused', type: 'send', text: 'Me too' }), {
      status: 409,
      body: { code: 'open_in_terminal' },
    })
  })

  await t.test('a fork remembers, says what it is, and leaves the original alone', async (t) => {
    const fork = await act(id, 'fork')
    t.equal(fork.title, `Fork of ${client.session.title}`)
    const forked = await server.attach(fork.id)
    await desk.type('After the fork')
    await until(async () => (await said(id)).length === story.length + 2 && client.events.at(-1).type === 'turn_end')
    await turnOf(forked, 'In the fork')
    t.match(remembered(), /At the desk.*Still here.*In the fork/s)
    t.notMatch(remembered(), 'After the fork')
    await turnOf(forked, 'Again')
    t.same(await said(fork.id), [...story, 'forked', 'In the fork', 'OK', 'Again', 'OK'])
    t.not(forked.session.agentSessionId, agentSessionId)
    const original = join(config, 'projects', work.replace(/[^a-z\d]/gi, '-'), `${agentSessionId}.jsonl`)
    t.notMatch(readFileSync(original, 'utf8'), 'In the fork')
    t.ok(isAlive(desk.pid))
    story.push('After the fork', 'OK')
  })

  await t.test('one that asks for permission there is in the inbox, until that is answered', async (t) => {
    const inbox = async () => (await server.call('GET', '/v1/sessions?inbox=true')).sessions.map((each) => each.id)
    t.notOk((await inbox()).includes(id), 'what was said at the desk is not unread')
    model.reply(tool('Bash', { command: 'touch asked' }))
    await desk.type('Touch it')
    await until(() => client.session.waitsInTerminal, 'the terminal to wait')
    t.ok((await inbox()).includes(id))
    await desk.shows('1. Yes')
    // Claude Code ignores keys for a moment after it has asked.
    await until(() => existsSync(join(work, 'asked')) || void desk.press('1'), 'the command to run')
    await until(() => !client.session.waitsInTerminal && client.events.at(-1).type === 'turn_end')
    story.push('Touch it', 'OK')
  })

  await t.test('a take-over ends that terminal, and the same session goes on', async (t) => {
    t.has(await act(id, 'take-over'), { openInTerminal: undefined })
    t.notOk(isAlive(desk.pid))
    await turnOf(client, 'Mine now')
    t.match(remembered(), /At the desk.*Still here.*Mine now/s)
    t.same(await said(id), [...story, 'Mine now', 'OK'])
    t.equal(client.session.agentSessionId, agentSessionId)
  })

  await t.test('a terminal that opens it in mid-turn is announced, and the queue and the agent make way', async (t) => {
    const pause = hold()
    model.reply(text(pause, 'Finished'))
    await client.send('Slowly')
    await pause.reached
    await client.send('Queued')
    const again = terminal(t, '--resume', agentSessionId)
    await client.sees({ code: 'opened_in_terminal' })
    pause.release()
    await client.status('idle')
    t.has(client.session, { openInTerminal: true, queueHeld: true })
    const holders = () =>
      processes().filter((name) => readFileSync(join(config, 'sessions', name), 'utf8').includes(agentSessionId))
    await until(() => holders().join() === `${again.pid}.json`, 'the terminal to be the only writer')
    t.match(await client.command({ type: 'resume_queue' }), { code: 'open_in_terminal' })
  })
})
