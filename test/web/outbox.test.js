import t from 'tap'
import {
  accessibilityFaults,
  button,
  composer,
  conversation,
  go,
  needsBrowser,
  openApp,
  PHONE,
  reads,
  say,
  shareBrowser,
  stored,
} from '../support/browser.js'
import { startProxy } from '../support/proxy.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'

shareBrowser(t)
const server = await startServer(t)

t.test(
  'what is done offline shows as waiting, and what is then refused is told, with its words',
  needsBrowser,
  async (t) => {
    const [kept, deleted] = [await server.working(), await server.working()]
    const proxy = await startProxy(t, server.url)
    const page = await openApp(t, server, { url: proxy.url, route: `/s/${kept.id}`, ...PHONE, serviceWorkers: 'allow' })
    const shows = (text) => page.getByText(text).first().waitFor()
    const fromMenu = async (name) => {
      await button(page, 'Session menu').click()
      await button(page, name).click()
    }
    await kept.agent.ask('a')
    await page
      .locator('.approval')
      .getByRole('button', { name: /^(No|Deny)$/ })
      .click()
    await page.getByPlaceholder('Tell the agent why').fill('Not on main')
    await until(() => page.evaluate(() => !!navigator.serviceWorker.controller))
    proxy.silence('up')
    await page.keyboard.press('Enter')
    await shows('Sending your answer')
    proxy.refuse()

    await say(page, 'Never mind')
    await button(page, 'Cancel').click()
    await reads(page, 'Cancels when the server is back')
    await until(async () => (await composer(page).inputValue()) === 'Never mind')
    await composer(page).clear()
    await fromMenu('Rename')
    await page.getByLabel('Title').fill('Renamed')
    await button(page, 'Save').click()
    await shows('Rename to “Renamed”: waiting for the server.')
    await fromMenu('Archive')
    await shows('will be archived when the server answers')
    await shows('Waiting: Rename to “Renamed”, Archive')
    await go(page, `/s/${deleted.id}`)
    await say(page, 'A long thought')
    await say(page, 'And another')
    await fromMenu('Archive')
    await go(page, '/')
    await until(async () => (await stored(page)).includes('"text":"And another"'))

    await server.command(kept.id, { type: 'answer', id: 'won', approvalId: 'a', optionId: 'yes' })
    await server.call('DELETE', `/v1/sessions/${deleted.id}`)
    await page.reload()
    proxy.restore()
    await page.evaluate(() => dispatchEvent(new Event('online')))
    await shows('2 messages not sent · 1 action refused')
    await button(page, 'Show').click()
    await shows('A long thought')
    t.match(await page.getByRole('dialog').innerText(), /came too late[^]*Not on main[^]*may have been deleted/)
    t.equal(await page.getByText('A deleted session').count(), 1)
    await button(page, 'Close').click()

    await go(page, `/s/${deleted.id}`)
    await shows('This session is gone')
    for (const words of ['A long thought', 'And another'])
      await button(page.getByRole('alert').filter({ hasText: words }), 'Discard').click()
    await go(page, `/s/${kept.id}`)
    await button(page, 'Edit').click()
    await until(async () => (await composer(page).inputValue()) === 'Not on main')
    await until(async () => !(await stored(page)).includes('"command"'))
    t.match(await server.session(kept.id), { title: 'Renamed', archived: true })
    t.notMatch(JSON.stringify(await server.transcript(kept.id)), 'Never mind')
  },
)

t.test('a reason that is being typed when another device answers goes to the message box', needsBrowser, async (t) => {
  const { id, agent } = await server.working()
  const page = await openApp(t, server, { route: `/s/${id}` })
  await agent.ask('a')
  await button(page, /^(No|Deny)$/).click()
  await page.getByPlaceholder('Tell the agent why').fill('Half a thought')
  await server.command(id, { type: 'answer', id: 'won', approvalId: 'a', optionId: 'yes' })
  await page.getByText('settled before you answered').waitFor()
  t.equal(await composer(page).inputValue(), 'Half a thought')
})

t.test('a background task is stopped by itself, and that and a new mode show as waiting', needsBrowser, async (t) => {
  const { id, agent } = await server.working()
  const proxy = await startProxy(t, server.url)
  const page = await openApp(t, server, { url: proxy.url, route: `/s/${id}`, ...PHONE })
  const tasks = [
    { id: 'a', kind: 'agent', description: 'Read \u202Etxt' },
    { id: 'b', kind: 'command', description: 'Serve' },
  ]
  await agent.say(
    { type: 'assistant_text', id: 'long', text: 'Long\n\n'.repeat(40) },
    { type: 'background', count: 3, tasks },
  )
  await button(page, '3 tasks in the background').click()
  const bottomOf = (locator) => locator.evaluate((element) => element.getBoundingClientRect().bottom)
  await until(async () => (await bottomOf(page.locator('.tasks ul'))) <= (await bottomOf(conversation(page))) + 1)
  t.match(await page.locator('.tasks ul').innerText(), /^Read [^\u202E]+txt\s+Stop\s+Serve\s+Stop\s+and 1 more$/)
  t.same(await accessibilityFaults(page), [])

  // This page has no service worker, so the sheet's code is fetched while it still can be.
  await button(page, 'Agent settings: Ask').click()
  await button(page, 'Close').click()
  proxy.stall()
  await button(page, 'Stop Serve').click()
  t.match(await agent.next('stop_task'), { taskId: 'b' })
  await page.getByRole('listitem').filter({ hasText: 'Serve' }).getByText('Stopping…').waitFor()
  await button(page, 'Agent settings: Ask').click()
  await page.getByRole('radio', { name: 'Plan' }).check()
  await page.getByRole('radio', { name: 'Plan Waiting', checked: true }).waitFor()
  await button(page, 'Close').click()
  await page.getByText('Mode “Plan”: waiting for the server.', { exact: true }).waitFor()

  await agent.say({ type: 'background', count: 1, tasks: [tasks[0]] })
  proxy.restore()
  await button(page, 'Agent settings: Plan').waitFor()
  await button(page, '1 task in the background').waitFor()
  t.equal(await page.locator('.tasks li').count(), 1)
})
