import { join } from 'node:path'
import t from 'tap'
import { tempFolder } from '../support/folders.js'
import { repository } from '../support/repository.js'
import { holdfast, startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const server = await startServer(t, { flags: { idleSeconds: 1 } })
const tokenOf = (link) => link.trim().split('#share=')[1]

async function share(id, body = {}, token) {
  const made = (await server.request('POST', `/v1/sessions/${id}/shares`, body, token)).body
  return { ...made, token: tokenOf(made.link) }
}
const statusFor = async (id, token) =>
  (await server.request('GET', `/v1/sessions/${id}/transcript`, undefined, token)).status
const command = (...args) => holdfast([...args, '--data', server.data])

/** All that a token can read of a session, by every way in. */
async function everything(id, token) {
  const get = async (path) => (await server.fetch(`/v1/sessions/${id}${path}`, { token })).text()
  const texts = [
    await get('/transcript'),
    await get('/transcript?whole=true'),
    await get('/transcript?folded=true&before=99'),
  ]
  for (const { full } of JSON.parse(texts[0]).events) if (full) texts.push(await get(`/blobs/${full.blob}`))
  for (const query of [{}, { whole: true }, { compress: true }, { tail: 1 }]) {
    const { envelopes, ws } = await server.attach(id, query, token)
    texts.push(JSON.stringify(envelopes))
    ws.close()
  }
  return texts
}

t.test('a viewer gets the whole conversation, live, and no word of devices or other sessions', async (t) => {
  const original = await server.createSession({ agent: 'demo', title: 'Secret plans', text: 'hello' })
  await until(async () => (await server.session(original.id)).status === 'waiting')
  const fork = await server.call('POST', `/v1/sessions/${original.id}/fork`)

  const session = await server.createSession()
  const { token } = await share(session.id)
  const viewer = await server.attach(session.id, {}, token)
  const phone = await server.attach(session.id, {}, await server.newToken('Secret phone'))
  const long = 'word '.repeat(8000)
  await phone.send(`${long}the end`)
  const agent = await server.puppet(session)
  await agent.take()
  await phone.send('queued', { id: 'queued' })
  await phone.command({ type: 'cancel', messageId: 'queued' })
  await agent.ask('card', { input: { command: long } })
  await phone.sees({ type: 'approval_request' })
  await phone.command({ type: 'answer', approvalId: 'card', optionId: 'yes' })
  const values = { action: 'push', by: 'Secret phone', branch: 'fix', base: 'main' }
  await agent.say({ type: 'notice', level: 'info', code: 'git_action', text: 'Secret phone pushed fix.', values })
  const detail = 'ssh://Secret@example.com did not answer'
  for (const [code, values] of Object.entries({
    mcp_failed: { server: 'docs', status: 'failed', detail },
    base_not_fetched: { base: 'main', detail },
    submodules_missing: { paths: ['vendor'], detail },
  }))
    await agent.say({ type: 'notice', level: 'warning', code, text: detail, values })
  await agent.delta('draft', 'Half a rep')
  await until(() => viewer.drafts.draft === 'Half a rep')
  await agent.text('Half a reply', 'draft')
  await agent.end()
  await Promise.all([viewer, phone].map((client) => client.sees({ type: 'turn_end' })))

  const outline = ({ events }) => events.map(({ pos, type }) => `${pos} ${type}`)
  t.same(outline(viewer), outline(phone))
  t.match(await viewer.sees({ code: 'git_action' }), { text: 'Owner pushed fix.' })
  // The owner reads before and after, so that a cache that they shared would show on one side or the other.
  const before = await everything(session.id)
  const seen = [JSON.stringify(viewer.frames), ...(await everything(session.id, token))].join()
  t.match(seen, 'the end')
  t.notMatch(seen, /Secret|"checkpoint"/)
  t.notMatch(seen, `"machine":"${session.machine}"`)
  t.same(await everything(session.id), before)
  t.match(before.join(), 'Secret phone')

  const others = new RegExp(`Secret|${original.id}|"Test"`)
  t.match((await everything(fork.id)).join(), others)
  t.notMatch((await everything(fork.id, (await share(fork.id)).token)).join(), others)
})

t.test(
  "a viewer sees any title that the owner gave, and nothing in a fork that leads to its original's id",
  async (t) => {
    const title = 'Fork of the parser'
    const original = await server.createSession({
      cwd: repository({ file: 'text' }).root,
      worktree: true,
      title,
      id: 'my-task',
      agent: 'demo',
      text: 'hello',
    })
    await until(async () => (await server.session(original.id)).status === 'waiting')
    const fork = await server.call('POST', `/v1/sessions/${original.id}/fork`)
    async function seen({ id }) {
      const viewer = await server.attach(id, {}, (await share(id)).token)
      viewer.ws.close()
      return viewer
    }
    const rename = (title) => server.command(fork.id, { type: 'configure', id: title, title })

    t.equal((await seen(original)).session.title, title)
    await rename(fork.title)
    const { session, envelopes } = await seen(fork)
    t.same([session.title, session.cwd], ['', original.cwd])
    t.match(JSON.stringify(envelopes), 'hello')
    t.notMatch(JSON.stringify(envelopes), new RegExp(`my-task|${original.id.slice(0, 8)}`))
    await rename('Fork of my own')
    t.equal((await seen(fork)).session.title, 'Fork of my own')
  },
)

t.test("a viewer does not hold back an agent's release, and follows the session into its next life", async (t) => {
  const { id, client, agent, session } = await server.working()
  const viewer = await server.attach(id, {}, (await share(id)).token)
  await agent.end()
  client.ws.close()
  await agent.closed
  await server.command(id, { type: 'send', id: 'again', text: 'again' })
  await (await until(() => server.puppets.findLast((each) => each !== agent && each.start.cwd === session.cwd))).take()
  await viewer.sees({ type: 'user_message', text: 'again' })
  t.same(
    viewer.events.map(({ pos }) => pos),
    viewer.events.map((_, index) => index + 1),
  )
})

t.test('a link ends when it is ended or expires, with its maker and with its session', async (t) => {
  const { id, cwd } = await server.createSession()
  const phone = await server.newToken('Phone')
  const made = await command('share', id, '--name', 'Ana')
  t.match(made.stderr, 'whole transcript')
  const tokens = [tokenOf(made.stdout), (await share(id, {}, phone)).token, (await share(id)).token]
  const [ended, orphaned, deleted] = await Promise.all(tokens.map((token) => server.attach(id, {}, token)))
  t.match((await command('share', id, '--list')).stdout, /Ana\t.*\tA program \(127\.0\.0\.1\)/)

  await command('share', id, '--end', 'Ana')
  t.equal(await ended.closed, 4401)
  await server.request('DELETE', '/v1/devices/current', undefined, phone)
  t.equal(await orphaned.closed, 4401)
  const brief = await share(id, { hours: 1 / 3600 })
  // On a slow machine it has expired before the socket opens.
  const expiry = server.socket(`/v1/sessions/${id}/socket`, brief.token).then(
    ({ closed }) => closed,
    ({ status }) => 4000 + status,
  )
  t.equal(await expiry, 4401)
  t.match((await server.call('GET', `/v1/sessions/${id}/shares`)).shares, { length: 1, 0: { viewers: { length: 1 } } })

  await server.call('DELETE', `/v1/sessions/${id}`)
  t.ok([4401, 4404].includes(await deleted.closed))
  await server.createSession({ id, cwd })
  for (const token of [...tokens, brief.token]) t.equal(await statusFor(id, token), 401)
})

t.test('a link outlasts a restart, and no restore brings back one that has ended', async (t) => {
  const { id } = await server.createSession()
  const [kept, ended] = [await share(id), await share(id)]
  const backup = join(tempFolder(), 'backup')
  await command('backup', backup)
  await server.call('DELETE', `/v1/sessions/${id}/shares/${ended.id}`)
  await server.end()
  t.match(await command('restore', backup), { code: 0 })
  await server.start()
  t.same([await statusFor(id, kept.token), await statusFor(id, ended.token)], [200, 401])
})
