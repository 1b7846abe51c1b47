// The last release is built from this repository's history, used, and replaced in mid-turn by today's code.
import { randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { button, composer, openApp, reads, say, stored } from '../support/browser.js'
import { claudeEnv } from '../support/claude.js'
import { tempFolder } from '../support/folders.js'
import { repository } from '../support/repository.js'
import { scriptedModel, tool } from '../support/scripted-model.js'
import { BIN, startServer } from '../support/server.js'
import { CheckedWebSocket } from '../support/socket.js'
import { until } from '../support/wait.js'
import { env as npmEnv, run } from './npm.js'

const RELEASE = '8937f46'

async function buildRelease() {
  const folder = tempFolder()
  await run('git', ['clone', '--no-checkout', join(import.meta.dirname, '../..'), folder], { env: npmEnv })
  await run('git', ['checkout', RELEASE], { env: npmEnv, cwd: folder })
  await run('npm', ['run', 'prepare'], { env: npmEnv, cwd: folder })
  return folder
}

export async function upgrades(t) {
  const release = process.env.BUILT_RELEASE ?? (await buildRelease())
  const oldCommand = [process.execPath, join(release, 'dist/src/cli/holdfast.cjs')]
  const [model, home, data] = [await scriptedModel(t), tempFolder(), tempFolder()]
  const env = claudeEnv({ home, modelUrl: model.url })
  const cli =
    ([program, ...first], folder = data) =>
    (...args) =>
      run(program, [...first, ...args], { env: { ...env, HOLDFAST_DATA: folder, HOLDFAST_PORT: '0' }, cwd: home })
  const [oldCli, newCli] = [cli(oldCommand), cli([process.execPath, BIN])]
  const token = await oldCli('token', 'create', 'Phone')
  const options = { home, env, data, token, args: [] }
  const old = await startServer(t, { ...options, command: oldCommand })

  // A finished session in a dirty repository, with an attachment and an event that is kept as a blob.
  const project = repository({ 'a.txt': 'committed\n' })
  project.write({ 'a.txt': 'dirty at the start\n' })
  const finished = await old.createSession({ agent: 'claude', cwd: project.root })
  const upload = await old.fetch(`/v1/sessions/${finished.id}/blobs`, { method: 'POST', body: 'Some notes' })
  const { blob } = await upload.json()
  const long = `The marmalade ${'is sweet '.repeat(3000)}indeed`
  model.reply(long)
  const first = await old.attach(finished.id)
  await first.send('Remember the quince', { attachments: [{ blob, name: 'notes.txt' }] })
  await first.sees({ type: 'turn_end' })
  project.write({ 'a.txt': 'changed since\n' })
  await oldCli('search', 'marmalade')

  // A turn that waits at a card in a worktree, with a message queued behind it.
  const running = await old.createSession({ agent: 'claude', cwd: project.root, worktree: true })
  model.reply(tool('Bash', { command: 'echo hello > made' }))
  const second = await old.attach(running.id)
  await second.send('Make a file')
  await second.sees({ type: 'approval_request' })
  await second.send('Queued before the upgrade')

  const oldPage = await openApp(t, old, { route: `/s/${running.id}` })
  await reads(oldPage, 'Queued before the upgrade')
  const laptop = tempFolder()
  await cli(oldCommand, laptop)('login', `${old.url}/#pair=${(await old.call('POST', '/v1/pairing-codes')).code}`)
  await cli(oldCommand, laptop)('list')
  const before = {
    devices: (await old.call('GET', '/v1/devices')).devices,
    changes: await old.call('GET', `/v1/sessions/${finished.id}/changes`),
    logs: [await old.transcript(finished.id), await old.transcript(running.id)],
  }

  await old.stop()
  await say(oldPage, 'Written on the phone')
  await until(async () => (await stored(oldPage)).includes('Written on the phone'))
  await until(async () => (await stored(oldPage)).includes('Queued before the upgrade'))
  const phone = oldPage.context()
  await oldPage.close()
  await t.rejects(cli(oldCommand, laptop)('send', finished.id, 'Written on the laptop'), { code: 5 })
  const server = await startServer(t, { ...options, flags: { port: old.flags.port } })

  await t.test('its data is whole', async (t) => {
    t.hasStrict([await server.transcript(finished.id), await server.transcript(running.id)], before.logs)
    t.hasStrict(await server.call('GET', '/v1/devices'), { devices: before.devices })
    const read = (id) => server.fetch(`/v1/sessions/${finished.id}/blobs/${id}`)
    t.equal(await (await read(blob)).text(), 'Some notes')
    t.equal((await (await read(before.logs[0].find(({ full }) => full).full.blob)).json()).text, long)
    t.hasStrict(await server.call('GET', `/v1/sessions/${finished.id}/changes`), before.changes)
    t.match(
      JSON.stringify(await server.call('GET', `/v1/sessions/${finished.id}/diff?path=a.txt`)),
      /dirty at the start/,
    )
    t.match(await server.call('GET', `/v1/sessions/${running.id}/worktree`), {
      path: running.cwd,
      branch: running.branch,
    })
    t.match(await newCli('search', 'marmalade'), finished.id.slice(0, 8))
  })

  await t.test("the new app shows the phone's copy and outbox before it reaches the server", async (t) => {
    const page = await phone.newPage()
    await page.route('**/v1/**', (route) => route.abort())
    await page.routeWebSocket(/socket/, (socket) => socket.close())
    await page.goto(`${server.url}/#/s/${running.id}`)
    await reads(page, 'Make a file')
    await reads(page, 'Written on the phone')
    t.ok(await composer(page).isVisible())
    await page.close()
  })

  await t.test("the old keeper's turn goes on from its card, and what waited runs once, in order", async (t) => {
    const client = await server.attach(running.id)
    const page = await phone.newPage()
    await page.goto(`${server.url}/#/s/${running.id}`)
    await button(page, /^Allow( once)?$/).click()
    const ofType = (type) => client.events.filter((event) => event.type === type)
    await until(() => ofType('turn_end').length === 3, 'three turns', 60_000)
    t.equal(readFileSync(join(running.cwd, 'made'), 'utf8'), 'hello\n')
    t.same(
      ofType('user_message').map(({ text }) => text),
      ['Make a file', 'Queued before the upgrade', 'Written on the phone'],
    )
    t.same(
      ofType('turn_end').map(({ reason }) => reason),
      ['done', 'done', 'done'],
    )
    await page.close()
  })

  await t.test("the new command sends the old one's outbox, to an agent that remembers", async (t) => {
    await cli([process.execPath, BIN], laptop)('list')
    const request = await until(() => model.requests.find(({ said }) => said.includes('Written on the laptop')))
    t.match(JSON.stringify(request.messages), 'Remember the quince')
  })

  await t.test('the old command works with the new server', async (t) => {
    const { id } = JSON.parse(await oldCli('new', '--agent', 'demo', '--json', project.root))
    t.match(await oldCli('send', id, 'echo Still here', '--wait'), 'Still here')
    await t.rejects(oldCli('send', id, 'Show me', '--wait'), { code: 3 })
    await oldCli('answer', id, 'allow', '--wait')
    for (const verb of [['list'], ['transcript', id], ['export', id], ['search', 'Still here']])
      t.match(await oldCli(...verb), 'Still here', verb[0])
    await oldCli('delete', id, '--yes')
    t.equal((await server.request('GET', `/v1/sessions/${id}`)).status, 404)
  })

  await t.test('the old client library works with the new server', async (t) => {
    const { Client } = await import(pathToFileURL(join(release, 'dist/src/client/index.js')))
    const client = new Client({ url: server.url, token, WebSocket: CheckedWebSocket })
    t.teardown(() => client.close())
    const chat = client.open((await client.createSession({ agent: 'demo', cwd: project.root })).id)
    await chat.send('Show me')
    await chat.until((view) => view.approvals[0])
    const id = randomUUID()
    await chat.send('Never mind', { id })
    await chat.cancel(id)
    await chat.interrupt()
    t.match(await chat.until((view) => view.items.find(({ kind }) => kind === 'turn_end')), {
      event: { reason: 'interrupted' },
    })
    // Read back, a request also has its stamp.
    t.hasStrict(await server.transcript(chat.id), chat.view.events)
    t.equal(chat.view.head, (await server.session(chat.id)).head)
  })

  await t.test('the old client library sees nothing wrong in a rewound session', async (t) => {
    const { Client } = await import(pathToFileURL(join(release, 'dist/src/client/index.js')))
    const open = (id) => {
      const client = new Client({ url: server.url, token, WebSocket: CheckedWebSocket })
      t.teardown(() => client.close())
      return client.open(id)
    }
    const { id } = await server.createSession({ agent: 'demo', cwd: repository({ 'a.txt': 'a\n' }).root })
    const chat = open(id)
    const ended = (turns) => (view) =>
      !view.running && view.items.filter(({ kind }) => kind === 'turn_end').length === turns && view
    const { eventPos: to } = await chat.send('echo Abandoned')
    await chat.until(ended(1))
    const connections = new Set()
    chat.subscribe(({ connection }) => connections.add(connection))
    await server.call('POST', `/v1/sessions/${id}/commands`, { type: 'rewind', id: randomUUID(), to })
    await chat.send('echo Kept')
    const { items, events } = await chat.until(ended(2))

    t.same([...connections], ['open'], 'it sees no gap')
    t.hasStrict(await server.transcript(id), events)
    const said = (list) => list.flatMap(({ kind, event }) => (kind === 'turn_end' ? [] : event.text))
    t.match(
      said(items).join('|'),
      /^echo Abandoned\|You said.*\|The conversation went back.*\|echo Kept\|You said: echo Kept$/,
    )
    t.same(said((await open(id).until(ended(2))).items), said(items), 'a replay shows the same')
  })

  await t.test('an old worktree with work in it outlives its session', async (t) => {
    await server.call('DELETE', `/v1/sessions/${running.id}`)
    t.equal(readFileSync(join(running.cwd, 'made'), 'utf8'), 'hello\n')
  })
}
