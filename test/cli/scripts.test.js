import { randomUUID } from 'node:crypto'
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { tempFolder } from '../support/folders.js'
import { startServer } from '../support/server.js'
import { commandFor, CONTROL, ESCAPES, QUESTIONS, sayEverywhere } from './support.js'

const server = await startServer(t)
const run = commandFor(server.data)
const session = await server.createSession()
const id = session.id.slice(0, 8)

/** Starts `send --wait`, and gives the agent once it has taken the message. */
async function sending(args, options) {
  const result = run(['send', id, ...args, '--wait'], options)
  const agent = await server.puppet(session)
  return { result, agent, prompt: await agent.take() }
}

t.test('`send --wait` takes standard input, and prints the whole reply and nothing else', async (t) => {
  const { result, agent, prompt } = await sending(['Review', 'this:', '-'], { input: '\ufeff一行目\n\ttwo\n' })
  t.equal(prompt.text, 'Review this:\n\n一行目\n\ttwo')
  const long = 'a long\treply '.repeat(5000)
  await agent.say({ type: 'thinking', id: 'thought', text: 'Hmm' })
  await agent.text('First')
  await agent.text(long)
  await agent.end()
  t.strictSame(await result, { code: 0, stdout: `First\n\n${long}\n`, stderr: '' })
})

t.test('its exit code tells failed from needs-you from stopped, and a script can answer and stop', async (t) => {
  const failing = await sending(['fail'])
  const { agent } = failing
  await agent.say({ type: 'notice', level: 'error', code: 'limit', text: 'Out of credit' })
  await agent.end('error')
  t.match(await failing.result, { code: 2, stderr: 'Out of credit' })

  const asking = await sending(['ask'])
  await agent.ask('one', { input: { command: 'rm -r build' } })
  t.match(await asking.result, { code: 3, stderr: /rm -r build[^]*holdfast answer/ })
  await agent.ask('two', QUESTIONS)
  t.match(await run(['answer', id, 'allow']), { code: 1, stderr: '--request' })
  await run(['answer', id, 'deny', '--request', 'one', '--message', 'Keep it'])
  t.match(await agent.next('answer'), { approvalId: 'one', optionId: 'no', message: 'Keep it' })
  t.match(await run(['answer', id, '1']), { code: 1, stderr: '2 questions' })
  const answering = run(['answer', id, '2', '1, by hand', '--wait', '--json'])
  t.strictSame((await agent.next('answer')).answers, {
    'Which database?': 'PostgreSQL',
    'Which checks?': ['Tests', 'by hand'],
  })

  t.match(await run(['wait', id, '--timeout', '0.05']), { code: 5 })
  await agent.text('So far')
  t.equal((await run(['interrupt', id])).code, 0)
  await agent.next('interrupt')
  await agent.end('interrupted')
  const { code, stdout } = await answering
  t.match([code, JSON.parse(stdout)], [4, { outcome: 'stopped', reply: 'So far' }])
})

t.test("`--wait` prints what one of the agent's own commands said", async (t) => {
  for (const code of ['command_output', 'cleared']) {
    const { result, agent } = await sending(['/usage'])
    await agent.say({ type: 'notice', level: 'info', code, text: 'Total cost: $0' })
    await agent.end()
    t.match(await result, { code: 0, stdout: 'Total cost: $0' })
  }
})

t.test('`--wait` lasts until the subagents have reported, and tells if they never do', async (t) => {
  async function delegating() {
    const { result, agent } = await sending(['delegate'])
    await agent.say({ type: 'background', count: 1, continuing: true })
    await agent.text('Started')
    await agent.end()
    t.match(await run(['wait', id, '--timeout', '0.05']), { code: 5 })
    return { result, agent }
  }
  const finished = await delegating()
  await finished.agent.say({ type: 'turn_start' }, { type: 'background', count: 0 })
  await finished.agent.text('Reported')
  await finished.agent.end()
  t.match(await finished.result, { code: 0, stdout: 'Started\n\nReported' })

  const stopped = await delegating()
  await run(['interrupt', id])
  await stopped.agent.say({ type: 'background', count: 0 })
  t.match(await stopped.result, { code: 4 })

  const lost = await delegating()
  lost.agent.exit()
  t.match(await lost.result, { code: 2, stderr: 'subagents had not finished' })
})

t.test('a queued message waits for its own turn, through a restart of the server', async (t) => {
  const first = await sending(['first'])
  const second = run(['send', id, 'second', '--wait'])
  const follower = run.start(t, ['transcript', id, '--follow'])
  await (await server.attach(session.id)).sees({ type: 'message_queued' })
  await follower.says('› first')
  await server.restart('SIGKILL')
  for (const reply of ['Reply one', 'Reply two']) {
    if (reply === 'Reply two') await first.agent.take()
    await first.agent.text(reply)
    await first.agent.end()
  }
  t.match([await first.result, await second], [{ stdout: /^Reply one\n$/ }, { stdout: /^Reply two\n$/ }])
  await follower.says('Reply two')
  t.match(follower.stdout, /› first\n\n {2}Reply one\n\n#\d+\n› second\n\n {2}Reply two\n$/)
})

t.test('`transcript --json` and `export` have every event whole', async (t) => {
  const lines = (await run(['transcript', id, '--json'])).stdout.trimEnd().split('\n').map(JSON.parse)
  t.strictSame(
    lines.map(({ pos }) => pos),
    (await server.transcript(session.id)).map(({ pos }) => pos),
  )
  t.ok(lines.some(({ text, full }) => text?.length === 65_000 && !full))
  const folder = tempFolder()
  await run(['export', id, '--output', folder])
  const [name, ...others] = readdirSync(folder)
  t.strictSame(others, [])
  t.equal(readFileSync(join(folder, name), 'utf8'), (await run(['export', id])).stdout)
})

t.test('a reader that leaves is no failure', async (t) => {
  const { child, exited, ...said } = run.start(t, ['transcript', id, '--follow', '--json'])
  child.stdout.destroy()
  let stderr = said.stderr
  child.stderr.on('data', (text) => (stderr += text))
  t.strictSame([await exited, stderr], [[0, null], ''])
})

t.test('no verb passes on an escape sequence, and JSON keeps the exact text', async (t) => {
  const cwd = join(tempFolder(), `odd${ESCAPES}`)
  mkdirSync(cwd)
  const { id, agent, client } = await server.working({ cwd })
  await server.command(id, { type: 'configure', id: 'title', title: `title${ESCAPES}` })
  await server.newToken(`device${ESCAPES}`)
  await sayEverywhere(agent, `needle${ESCAPES}`)
  await client.status('waiting')
  const verbs = [
    ['list'],
    ['transcript', id],
    ['export', id],
    ['search', 'needle'],
    ['answer', id],
    ['wait', id],
    ['devices'],
  ]
  const others = [
    ['transcript', id, '--full'],
    ['attach', `--${ESCAPES}`],
    ['wait', ESCAPES],
    ['prune', '--older-than', '0s', '--dry-run'],
  ]
  for (const args of [...verbs, ...verbs.map((each) => [...each, '--json']), ...others]) {
    const { stdout, stderr } = await run(args)
    t.ok(stdout + stderr && !CONTROL.test(stdout + stderr), args.filter((arg) => !CONTROL.test(arg)).join(' '))
    if (args.join() === 'list,--json') t.equal(JSON.parse(stdout).sessions[0].cwd, cwd)
  }
})

t.test("`new` remembers a folder's agent, mode and effort", async (t) => {
  const cwd = tempFolder()
  const choices = ['--agent', 'puppet', '--mode', 'plan', '--effort', 'high']
  const { stdout } = await run(['new', ...choices, '--title', 'Named'], { cwd })
  t.match(await server.session(stdout.trim()), { cwd, title: 'Named', effort: 'high' })
  t.match(await run.json(['new', cwd]), { agent: 'puppet', mode: 'plan', effort: 'high' })
  t.equal((await run.json(['new', cwd, '--agent', 'demo'])).mode, undefined)
  t.equal((await run(['list', '--folder', '.'], { cwd })).stdout.trimEnd().split('\n').length, 3)
})

t.test('`import` lists and brings in a session of Claude Code', async (t) => {
  const [sessionId, folder] = [randomUUID(), join(server.env.CLAUDE_CONFIG_DIR, 'projects', 'shop')]
  const row = { type: 'user', uuid: randomUUID(), sessionId, cwd: '/shop', timestamp: new Date().toISOString() }
  mkdirSync(folder, { recursive: true })
  writeFileSync(
    join(folder, `${sessionId}.jsonl`),
    `${JSON.stringify({ ...row, message: { role: 'user', content: 'From before' } })}\n`,
  )
  t.match((await run(['import'])).stdout, `${sessionId}\tnew\tFrom before\t/shop`)
  const { stdout } = await run(['import', sessionId.slice(0, 4)])
  t.match((await run(['transcript', stdout.trim()])).stdout, '› From before')
  t.match((await run(['hand-back', stdout.trim()])).stdout, `claude --resume ${sessionId}`)
})

t.test('a mistake is refused with what to do', async (t) => {
  const refusal = async (args, advice, input) =>
    t.match(await run(args, { input }), { code: 1, stdout: /^$/, stderr: advice })
  await refusal(['lsit'], 'Did you mean list?')
  await refusal([], 'In a script, use')
  await refusal(['send', 'zz', 'hi'], '`holdfast list` shows')
  await refusal(['send', id], 'not UTF-8', Buffer.from([0x63, 0xe9]))
  await refusal(['send', id], '4 MB at most', 'x'.repeat(4 * 2 ** 20 + 1))
  await refusal(['new', '--agent', 'nobody'], 'It has: claude')
  await refusal(['list', '--machine', 'nowhere'], 'holdfast login')
  await refusal(['prune', '--older-than', '30'], 'such as 30d')
})
