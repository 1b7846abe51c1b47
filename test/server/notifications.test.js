import { createPublicKey, verify } from 'node:crypto'
import { basename, join } from 'node:path'
import t from 'tap'
import { createToken } from '#plugins/access/tokens.js'
import { causesIn } from '#plugins/notifications/causes.js'
import { posterTo } from '#plugins/notifications/notify-url.js'
import { createApp } from '#src/app.js'
import { stopEverything } from '#src/cli/stop.js'
import { tempFolder } from '../support/folders.js'
import { startPushService } from '../support/push.js'
import { bareEnv, startServer } from '../support/server.js'
import { standIn } from '../support/stand-in.js'
import { until } from '../support/wait.js'

const service = await startPushService(t)
const server = await startServer(t, { env: service.env, flags: { notifyUrl: `${service.url}/hook` } })
const subscribe = (subscription, token) => server.request('PUT', '/v1/push/subscription', subscription, token)
const sendTest = (token) => server.request('POST', '/v1/push/test', undefined, token)
const look = (sessionId, forMs = 120_000) => server.call('POST', '/v1/presence', { page: 'tab', sessionId, forMs })

async function subscribed(token) {
  const browser = service.browser()
  await subscribe(browser.subscription, token)
  return browser
}

/** All that was pushed, once a test push has come in behind it. */
async function settled(browser) {
  await sendTest()
  return browser.pushes.filter(({ kind }) => kind !== 'test').map(({ kind, approvalId }) => approvalId ?? kind)
}

t.test('a test push is encrypted for the browser and signed with the key that the server gives', async (t) => {
  const browser = await subscribed()
  const { publicKey, endpoint } = await server.call('GET', '/v1/push')
  t.equal(endpoint, browser.subscription.endpoint)
  t.same([(await sendTest()).body], browser.pushes)

  const [, signed, signature] = service.requests.at(-1).headers.authorization.match(/t=(.+)\.(.+),/)
  const point = Buffer.from(publicKey, 'base64url')
  const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((half) => half.toString('base64url'))
  const key = createPublicKey({ format: 'jwk', key: { kty: 'EC', crv: 'P-256', x, y } })
  t.ok(verify('sha256', Buffer.from(signed), { key, dsaEncoding: 'ieee-p1363' }, Buffer.from(signature, 'base64url')))
  await server.call('DELETE', '/v1/push/subscription')
  t.notOk((await server.call('GET', '/v1/push')).endpoint)
})

t.test('a connected tab that is hidden gets one push for each cause, and none for a replay or a repeat', async (t) => {
  const browser = await subscribed()
  const { id, session, client, agent } = await server.working()
  await agent.ask('a1', { input: { command: `rm ${'語'.repeat(9000)}` } })
  const folder = basename(session.cwd)
  t.match(await browser.gets(1), {
    kind: 'needs_you',
    title: `Needs you: ${folder} on ${session.machine}`,
    body: /^Bash: rm 語/,
    badge: 1,
    sessionId: id,
    pos: 4,
    tag: `${id}-4`,
  })
  await server.attach(id)
  await agent.ask('a1')
  const answer = { id: 'c1', type: 'answer', approvalId: 'a1', optionId: 'yes' }
  for (const _ of [1, 2]) await client.command(answer)
  await client.send('queued')
  await agent.end()
  await agent.take()
  await agent.text('All green')
  await agent.end()
  t.match(await browser.gets(2), { kind: 'finished', body: 'All green', badge: 0 })
  t.same(await settled(browser), ['a1', 'finished'])

  const posted = () => service.requests.filter(({ url, body }) => url === '/hook' && body.includes(id))
  await until(() => posted().length === 2)
  t.match(JSON.parse(posted()[0].body), { kind: 'needs_you', folder, body: 'The agent needs your answer.' })
  t.notMatch(
    posted()
      .map(({ body }) => body)
      .join(),
    /Bash|語|green|"go"/,
  )
})

t.test('a failure is pushed, after a hiccup of the service too, and a stop is not', async (t) => {
  const browser = await subscribed()
  const { client, agent } = await server.working()
  await client.command({ type: 'interrupt' })
  await agent.end('interrupted')
  await client.status('idle')
  await client.send('again')
  await agent.take()
  browser.statuses.push(503)
  agent.exit()
  await browser.gets(1)
  t.same(await settled(browser), ['failed'])
})

t.test('an agent that dies after its turn, with work in the background, is pushed as failed', async (t) => {
  const browser = await subscribed()
  const { agent } = await server.working()
  await agent.say({ type: 'background', count: 1 })
  await agent.end()
  await browser.gets(1)
  agent.exit()
  await browser.gets(2)
  t.same(await settled(browser), ['finished', 'failed'])
})

t.test('Done is pushed once, when the subagents have ended too, and never for work that failed', async (t) => {
  const browser = await subscribed()
  const { id, client, agent } = await server.working()
  async function endTurn(reason, background) {
    await agent.say({ type: 'background', ...background })
    await agent.end(reason)
    await client.status('idle')
  }
  async function nextTurn() {
    await client.send('more')
    await agent.take()
    await client.status('working')
  }
  async function subagentsEnd() {
    await agent.say({ type: 'background', count: 0 })
    await until(() => !client.session.continuing)
  }
  const subagents = { count: 2, continuing: true }

  for (const _ of [1, 2]) await endTurn('done', subagents).then(nextTurn)
  await endTurn('done', { count: 1 })
  await browser.gets(1)
  t.same(await settled(browser), ['finished'], 'a background command does not hold it back')

  await nextTurn()
  await endTurn('done', subagents)
  await look(id).then(() => look(undefined))
  t.same(await settled(browser), ['finished'])
  await subagentsEnd()
  await browser.gets(4)
  t.same(await settled(browser), ['finished', 'finished'], 'with no further turn, though the user looked in meanwhile')

  for (const reason of ['done', 'interrupted']) await nextTurn().then(() => endTurn(reason, subagents))
  await subagentsEnd()
  for (const reason of ['done', 'error']) await nextTurn().then(() => endTurn(reason, subagents))
  await subagentsEnd()
  await browser.gets(6)
  await nextTurn()
  await endTurn('done', subagents)
  agent.exit()
  await browser.gets(7)
  t.same((await settled(browser)).slice(2), ['failed', 'failed'])
})

t.test('whoever is looking is not told, until they go and leave a card open or an ending unseen', async (t) => {
  const browser = await subscribed()
  const { id, client, agent } = await server.working()
  await look(id)
  for (const approval of ['answered', 'left']) await agent.ask(approval)
  await client.sees({ id: 'left' })
  await client.command({ type: 'answer', approvalId: 'answered', optionId: 'yes' })
  t.same(await settled(browser), [])
  await look(id, 1)
  await browser.gets(2)
  t.same(await settled(browser), ['left'])

  await look(id)
  await agent.end()
  await client.status('idle')
  await look(undefined)
  t.same(await settled(browser), ['left'], 'they saw it end')

  await client.send('more')
  await agent.take()
  await look(id, 700)
  await agent.end()
  await browser.gets(5)
  t.same(await settled(browser), ['left', 'finished'], 'their page fell silent')
})

t.test('whoever leaves while an ending is still being stored has seen it', async (t) => {
  const data = join(tempFolder(), 'data')
  const app = await createApp({ data, env: bareEnv(), notifyUrl: `${service.url}/left` })
  t.teardown(() => app.close().then(() => stopEverything(data)))
  const headers = { authorization: `Bearer ${(await createToken(app.storage, 'Test')).token}` }
  const post = (url, body) => app.inject({ method: 'POST', url, body, headers })
  const { id } = (await post('/v1/sessions', { agent: 'demo', cwd: tempFolder() })).json()
  const send = (text) => post(`/v1/sessions/${id}/commands`, { type: 'send', id: text, text })
  const report = (sessionId) => app.notifications.report('phone', { page: 'tab', sessionId })
  const posted = () => service.requests.filter(({ url }) => url === '/left').map(({ body }) => JSON.parse(body).kind)

  await report(id)
  const left = new Promise((resolve) => {
    app.lifecycle.on('changed', ({ events }) => events.some((e) => e.reason === 'done') && resolve(report(undefined)))
  })
  await send('echo')
  await left
  await send('error')
  await until(() => posted().includes('failed'))
  t.same(posted(), ['failed'])
})

t.test('what happened while the server was down, or was held back before, is pushed once', async (t) => {
  const browser = await subscribed()
  const { publicKey } = await server.call('GET', '/v1/push')
  const [told, held, finishing] = await Promise.all([server.working(), server.working(), server.working()])
  await told.agent.ask('told')
  await browser.gets(1)
  await look(held.id)
  await held.agent.ask('held')
  await held.client.status('waiting')
  await look(held.id)
  await server.kill()
  await finishing.agent.end()
  await server.start()
  await browser.gets(3)
  t.same((await settled(browser)).sort(), ['finished', 'held', 'told'])
  t.match(await server.call('GET', '/v1/push'), { publicKey })
})

t.test('a slow target is posted to once, and so is one that fails until after a restart', async (t) => {
  const posts = []
  let respond = (response) => response.writeHead(503).end()
  const hook = await standIn(t, async (request, response) => {
    posts.push(JSON.parse(Buffer.concat(await request.toArray())).sessionId)
    respond(response)
  })
  const own = await startServer(t, { env: service.env, flags: { notifyUrl: hook.url } })
  const browser = service.browser()
  await own.call('PUT', '/v1/push/subscription', browser.subscription)
  browser.statuses.push(503, 503)
  const { id, agent } = await own.working()
  await agent.end()
  await until(() => posts.length >= 2 && browser.statuses.length === 0)
  await own.stop()
  const failures = posts.splice(0)
  // Longer than it may take to connect.
  const answered = new Promise((resolve) => (respond = (response) => setTimeout(() => resolve(response.end()), 12_000)))
  await own.start()
  await browser.gets(1)
  await answered
  respond = (response) => response.end()
  await own.restart()
  await own.call('POST', '/v1/push/test')
  t.same(
    [new Set(failures), posts, browser.pushes.map(({ kind }) => kind)],
    [new Set([id]), [id], ['finished', 'test']],
  )
})

t.test('imported history has no cause', async (t) => {
  const causes = (fields) =>
    causesIn({ session: {}, events: [{ type: 'turn_end', reason: 'done', pos: 2, ...fields }] })
  t.same(causes({ at: 1 }), [])
  t.same(causes(), [{ kind: 'finished', pos: 2 }])
})

t.test("a dead subscription is removed, and so is a revoked device's", async (t) => {
  const dead = await subscribed()
  dead.statuses.push(410)
  t.match(await sendTest(), { status: 502, body: { code: 'push_failed', message: /410/ } })
  t.notOk((await server.call('GET', '/v1/push')).endpoint)

  const token = await server.newToken('Lost phone')
  const [lost, kept] = [await subscribed(token), await subscribed()]
  await server.request('DELETE', '/v1/devices/current', undefined, token)
  await (await server.working()).agent.end()
  await kept.gets(1)
  t.same([await settled(kept), lost.pushes], [['finished'], []])
})

t.test('an endpoint must be https on a known push service, and its redirects are not followed', async (t) => {
  const browser = await subscribed()
  const { keys } = browser.subscription
  const mock = new URL(service.url).host
  const hosts = [mock, `fcm.googleapis.com@${mock}`, 'fcm.googleapis.com.invalid', 'fcm.googleapis.com:8443']
  for (const endpoint of [service.url, 'no URL', ...hosts.map((host) => `https://${host}/x`)]) {
    t.match((await subscribe({ endpoint, keys })).body, { code: 'unknown_push_service' }, endpoint)
  }
  t.match(await subscribe({ ...browser.subscription, keys: { ...keys, p256dh: 'AAAA' } }), { status: 400 })
  browser.statuses.push(307)
  t.match(await sendTest(), { status: 502 })
  t.notOk(service.requests.some(({ url }) => url === '/redirected'))
  for (const host of ['web.push.apple.com', 'updates.push.services.mozilla.com', 'wns2-par02p.notify.windows.com']) {
    t.match(await subscribe(service.browser(host).subscription), { status: 204 }, host)
  }
})

t.test('ntfy gets a title, a link and its login, and conversation text only if asked', async (t) => {
  const address = { describe: () => ({ phoneUrl: 'https://desk.example' }) }
  const notification = { kind: 'finished', title: 'Done: 日本 on desk', body: 'Secret', sessionId: 's1' }
  const target = `ntfy+${service.url.replace('//', '//me:p%40ss@')}/topic`
  for (const withText of [false, true]) await posterTo(target, withText, address)(notification)
  const [plain, full] = service.requests.filter(({ url }) => url.startsWith('/topic'))
  t.same([`${plain.body}`, `${full.body}`], ['The agent has finished.', 'Secret'])
  t.same(Object.fromEntries(new URL(plain.url, service.url).searchParams), {
    title: notification.title,
    click: 'https://desk.example/#/s/s1',
  })
  t.equal(plain.headers.authorization, `Basic ${btoa('me:p@ss')}`)
  t.throws(() => posterTo('my-topic', false, address), /--notify-url must be/)
})
