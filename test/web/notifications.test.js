import { basename } from 'node:path'
import t from 'tap'
import {
  accessibilityFaults,
  button,
  composer,
  go,
  needsBrowser,
  newDevice,
  pairingCode,
  PHONE,
  reads,
  shareBrowser,
} from '../support/browser.js'
import { startPushService } from '../support/push.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'
import { pushDevice } from './push-device.js'

shareBrowser(t)
const test = (name, run) => t.test(name, needsBrowser, run)
const service = await startPushService(t)
const server = await startServer(t, { env: service.env })
const SETTINGS = '/settings/notifications'

async function turnedOn(t, options) {
  t.teardown(async () => {
    for (const { id } of (await server.call('GET', '/v1/sessions')).sessions)
      await server.call('DELETE', `/v1/sessions/${id}`)
  })
  const device = await pushDevice(t, service, server, options)
  await go(device.page, SETTINGS)
  await button(device.page, 'Turn on for this device').click()
  await device.page.getByText('The test arrived').waitFor()
  await device.watch()
  return device
}

/** Does something, and waits until the server has the page's report of it. */
const reported = (page, act) => Promise.all([page.waitForResponse(/\/v1\/presence$/), act()])
const setHidden = (page, hidden) =>
  page.evaluate((value) => {
    Object.defineProperty(document, 'hidden', { value, configurable: true })
    document.dispatchEvent(new Event('visibilitychange', { bubbles: true }))
  }, hidden)
const causes = (pushes) =>
  pushes.filter(({ kind }) => kind !== 'test').map(({ kind, approvalId }) => approvalId ?? kind)
const focusedCard = (page) => until(() => page.evaluate(() => document.activeElement.dataset.approval))

test('a hidden tab gets one push for a card and none on replay; whoever is looking gets none', async (t) => {
  const { page, pushes, shows, badge } = await turnedOn(t)
  t.same(await accessibilityFaults(page), [])
  const { id, session, agent } = await server.working()
  await reported(page, () => go(page, `/s/${id}`))
  await agent.ask('seen')
  await button(page, 'Allow').click()
  await reads(page, 'Allowed')

  await reported(page, () => setHidden(page, true))
  await agent.ask('unseen', { input: { command: 'npm test' } })
  t.match(await shows(1), [
    { title: `Needs you: ${basename(session.cwd)} on ${session.machine}`, body: 'Bash: npm test\ngo' },
  ])
  await until(async () => (await badge()) === 1)

  await server.restart()
  await page.reload()
  await button(page, 'Allow').click()
  await shows(0)
  await until(async () => (await badge()) === 0)
  await go(page, SETTINGS)
  await button(page, 'Send a test').click()
  await page.getByText('The test arrived').waitFor()
  t.same(causes(pushes), ['unseen'])
})

test('a tab left open on the desk stops counting, though the reply streams and the link comes back', async (t) => {
  const { page, pushes, shows } = await turnedOn(t)
  const { id, agent } = await server.working()
  const reports = []
  // Its promise to be there lasts a moment, so that the test need not sit it out.
  await page.route(/\/v1\/presence$/, (route) => {
    reports.push(route.request().postDataJSON())
    return route.continue({ postData: { ...reports.at(-1), forMs: 200 } })
  })
  await page.clock.install()
  await reported(page, () => go(page, `/s/${id}`))
  await page.clock.fastForward(600_000)
  await server.restart()
  await agent.text('Line\n\n'.repeat(80) + 'All done')
  await agent.end()
  await reads(page, 'All done')
  await shows(1)
  t.same([causes(pushes), reports.length], [['finished'], 1])
  await reported(page, () => composer(page).press('a'))
  t.match(reports[1], { sessionId: id })
  await shows(0)
})

test('"Done" waits for someone who reads, also in Changes, and is sent if the end never reached the page', async (t) => {
  const { page, pushes, shows } = await turnedOn(t, PHONE)
  let silent = false
  await page.routeWebSocket(/sessions\/.*\/socket/, (socket) =>
    socket.connectToServer().onMessage((message) => silent || socket.send(message)),
  )
  await page.clock.install()
  await page.reload()
  const { id, client, agent } = await server.working()
  await reported(page, () => go(page, `/s/${id}`))
  await reads(page, 'go')
  await page.getByRole('link', { name: 'Changes' }).tap()
  await page.getByRole('heading', { name: 'Changes', exact: true }).waitFor()
  await agent.text('All done')
  await agent.end()
  await client.status('idle')
  await reported(page, () => page.clock.fastForward(16_000))
  await page.getByRole('link', { name: /^Back/ }).tap()
  await until(async () => (await server.session(id)).read >= client.session.outcomePos, 'the reply to be read')
  await page.keyboard.press('Shift')

  silent = true
  await client.send('Again')
  await agent.take()
  await agent.end('error')
  await client.sees({ type: 'turn_end', reason: 'error' })
  await page.getByRole('link', { name: /^Back/ }).tap()
  await shows(1)
  t.same(causes(pushes), ['failed'])
})

test('a tap opens its own card, in an open app and from a cold start', async (t) => {
  const { page, context, shows, tap } = await turnedOn(t, PHONE)
  const { agent } = await server.working()
  for (const name of ['first/1', 'second', 'third'])
    await agent.ask(name, { input: { command: `${name}\n`.repeat(30) } })
  const shown = await shows(3)
  const about = (name) => shown.find(({ body }) => body.includes(name))
  t.notOk(await tap(about('second')), 'no second window opens')
  t.equal(await focusedCard(page), 'second')

  await page.close()
  const url = await tap(about('first'))
  const cold = await context.newPage()
  await cold.goto(url)
  t.equal(await focusedCard(cold), 'first/1')
  await until(() => cold.evaluate(() => !location.hash.includes('card=')))
  const { y } = await cold.locator('.approval').first().boundingBox()
  t.ok(y > 0 && y < 200, `its top is in view, at ${y}`)
})

test('a server that is added later is covered, under its own key, until it is unpaired', async (t) => {
  const { page, context, subscriptions, shows, tap, watch, badge } = await turnedOn(t)
  const other = await startServer(t, { env: service.env })
  const { code } = await other.call('POST', '/v1/pairing-codes', { origin: server.url })
  await go(page, `/settings/add?address=${encodeURIComponent(other.url)}`)
  await page.getByLabel('Pairing code').fill(code)
  await page.getByLabel('Pairing code').press('Enter')
  await until(() => subscriptions.size === 2)
  await go(page, SETTINGS)
  await button(page, 'Send a test').click()
  await page.getByText('The test arrived').nth(1).waitFor()
  const keyOf = async (each) => (await each.call('GET', '/v1/push')).publicKey
  t.same(
    [...subscriptions.values()].map(({ key }) => key),
    [await keyOf(server), await keyOf(other)],
  )

  await watch()
  await page.close()
  const [here, there] = await Promise.all([server.working(), other.working()])
  await Promise.all([here.agent.ask('here'), there.agent.ask('there')])
  const theirs = (await shows(2)).find(({ tag }) => tag.startsWith(there.id))
  await until(async () => (await badge()) === 2)
  const url = await tap(theirs)
  const cold = await context.newPage()
  await cold.goto(url)
  t.equal(await focusedCard(cold), 'there')

  const { devices, current } = await other.call('GET', '/v1/devices')
  await other.call('DELETE', `/v1/devices/${devices.find(({ id }) => id !== current).id}`)
  await until(() => cold.evaluate(async () => (await navigator.serviceWorker.getRegistrations()).length === 1))
  await until(async () => (await badge()) === 1)
  t.same([...subscriptions.keys()], [`${server.url}/`])
})

test('a failed test says why, a dead subscription is made anew, and turning off ends it', async (t) => {
  const { page, subscriptions } = await turnedOn(t)
  const [dead] = subscriptions.values()
  dead.statuses.push(410)
  await button(page, 'Send a test').click()
  await page.getByText(/The push service answered with status 410/).waitFor()
  await page.reload()
  await page.getByText('On', { exact: true }).waitFor()
  t.not([...subscriptions.values()][0], dead)

  await Promise.all([page.waitForResponse(/subscription$/), button(page, 'Turn off').click()])
  await until(() => subscriptions.size === 0)
  await page.reload()
  await button(page, 'Turn on for this device').waitFor()
})

test('where push is not possible, the app says why and points to --notify-url', async (t) => {
  const plain = `http://desk.test:${server.flags.port}`
  await server.stop()
  await server.start({ publicUrl: plain, notifyUrl: `${service.url}/hook` })
  const cases = [
    { reason: /only over HTTPS/, url: plain },
    { reason: /Add to Home Screen/, userAgent: 'Mozilla/5.0 (iPhone) Safari' },
    { reason: /Notifications are blocked/, permissions: [] },
  ]
  let page
  for (const { reason, url = server.url, ...options } of cases) {
    page = await newDevice(t, options)
    await page.goto(url)
    if (options.userAgent) await button(page, 'Use it in this browser instead').click()
    await page.getByLabel('Pairing code').fill(await pairingCode(server))
    await button(page, 'Pair this device').click()
    await page.getByRole('link', { name: 'Settings' }).click()
    await page.getByRole('link', { name: /^Notifications/ }).click()
    await page.getByText(reason).waitFor()
    t.match(
      await page.locator('main').innerText(),
      /holdfast serve --notify-url https:\/\/ntfy.sh\/holdfast-[\da-f]{32}/,
    )
    t.equal(await button(page, /^Turn on/).count(), 0)
  }
  await button(page, 'Post a test').click()
  await page.getByText('The test was posted').waitFor()
  t.match(JSON.parse(service.requests.at(-1).body), { kind: 'test' })
})
