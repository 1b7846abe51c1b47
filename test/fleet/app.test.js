// Three servers on the real PostgreSQL: Chromium goes through one, and the real Claude Code runs on another.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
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
} from '../support/browser.js'
import { claudeEnv } from '../support/claude.js'
import { needsPostgres, startFleet } from '../support/fleet.js'
import { tempFolder } from '../support/folders.js'
import { startPushService } from '../support/push.js'
import { repository } from '../support/repository.js'
import { hold, scriptedModel, text, tool } from '../support/scripted-model.js'
import { holdfast } from '../support/server.js'
import { until } from '../support/wait.js'
import { addServer } from '../web/machines.js'
import { pushDevice } from '../web/push-device.js'

shareBrowser(t)

t.test('a fleet in the app', { ...needsBrowser, ...needsPostgres() }, async (t) => {
  const [model, home, { root }] = [await scriptedModel(t), tempFolder(), repository({ 'README.md': 'Shop\n' })]
  const service = await startPushService(t)
  const { members, add } = await startFleet(t, ['cloud', 'desk'], { env: service.env })
  const [cloud, desk] = members
  const laptop = await add('laptop', { home, env: claudeEnv({ home, modelUrl: model.url }) })
  await until(async () => (await cloud.call('GET', '/v1/server')).fleet.members.length === 3, 'three members')
  const page = await openApp(t, cloud, { ...PHONE, route: '/new' })
  let id

  await t.test('a task starts on another machine, streams, asks, and is reviewed', async (t) => {
    const pause = hold()
    model.reply(text('Writing ', pause, 'it.'), tool('Write', { file_path: join(root, 'cart.js'), content: 'total\n' }))
    model.reply('The cart is there.')
    await page.getByLabel('Run on').selectOption({ label: 'laptop' })
    await button(page, 'Choose a folder…').click()
    const path = page.getByRole('textbox', { name: 'Path' })
    await until(async () => (await path.inputValue()) === home, "the laptop's home folder")
    await path.fill(root)
    await button(page, 'Use this folder').click()
    await page.getByText('Not now').click()
    await page.getByRole('textbox', { name: 'Task' }).fill('Add a cart')
    await button(page, 'Send').click()
    await reads(page, 'Writing')
    pause.release()
    await button(page, 'Allow').click()
    await reads(page, 'The cart is there.')
    await button(page, 'Send').waitFor()
    t.equal(readFileSync(join(root, 'cart.js'), 'utf8'), 'total\n')

    id = page.url().split('/').at(-1)
    t.match(await desk.session(id), { machine: 'laptop', agent: 'claude' })
    await go(page, `/s/${id}/changes`)
    await page.getByText('cart.js').first().waitFor()
    await go(page, `/s/${id}/terminal`)
    await page.getByText('only at the address of laptop itself').waitFor()
    await go(page, `/s/${id}`)
  })

  await t.test('a message waits for it with the phone off, and Claude answers once it is back', async (t) => {
    await laptop.stop()
    await until(async () => (await desk.session(id)).away, 'it to be away')
    await go(page, '/')
    const row = page.locator(`.session[href$="/s/${id}"]`)
    await row.getByText('Away', { exact: true }).waitFor()
    t.match(await row.innerText(), 'laptop · ')
    t.match((await holdfast(['list', '--data', desk.data])).stdout, /\taway\t.*\tlaptop\t/)
    await row.tap()
    await say(page, 'Now add taxes')
    await reads(page, 'Sends when laptop is back')
    const long = `Or rather not\nyet ${'and so on, '.repeat(300)}to the end`
    const sent = await holdfast([
      'send',
      id,
      long,
      '--at',
      '+5h',
      '--attach',
      join(root, 'cart.js'),
      '--data',
      desk.data,
    ])
    t.match(sent, { code: 0, stderr: /Sends at [^]*laptop is away/ })
    t.notMatch(sent.stderr, 'runs when it is back')
    const other = conversation(page).locator('.message', { hasText: 'Or rather not' })
    await other.waitFor()
    t.match(await other.innerText(), 'Or rather not\nyet', 'it keeps its lines')
    t.match(await other.innerText(), /Sends at \d/)
    t.same(await accessibilityFaults(page), [])
    t.equal(await page.getByText('Or rather not').count(), 1)
    await button(other, 'Cancel').click()
    await other.waitFor({ state: 'detached' })
    t.ok(await until(async () => (await composer(page).inputValue()).trim() === long), 'all of its text comes back')
    await page.getByRole('button', { name: 'Remove cart.js' }).waitFor()

    await go(page, '/new')
    await page.getByText('A task for it waits on the server').waitFor()
    await page.getByLabel('Agent').selectOption('demo')
    await page.getByRole('textbox', { name: 'Task' }).fill('Plan the release')
    await button(page, 'Send').click()
    await reads(page, 'Sends when laptop is back')
    const task = page.url().split('/').at(-1)
    await page.goto('about:blank')

    model.reply('Taxes are in.')
    await until(async () => (await desk.session(id)).waiting.length === 1, 'the cancel')
    const waited = holdfast(['wait', id, '--data', desk.data])
    await laptop.start()
    t.match(await waited, { code: 0, stdout: 'Taxes are in.' })
    await until(async () => (await cloud.session(id)).head === (await laptop.session(id)).head, 'the third to catch up')
    const [own, ...copies] = await Promise.all([laptop, cloud, desk].map((server) => server.transcript(id)))
    t.same(copies, [own, own])
    t.same(
      own.flatMap(({ type, text }) => (type === 'user_message' ? text : [])),
      ['Add a cart', 'Now add taxes'],
    )
    await until(async () => !(await cloud.session(task)).waiting, 'the new task to start')
    t.match((await laptop.transcript(task))[1], { type: 'user_message', text: 'Plan the release' })
    await laptop.call('DELETE', `/v1/sessions/${task}`)
  })

  await t.test('paired with two members, it lists each session and each machine once', async (t) => {
    await page.goto(cloud.url)
    await addServer(page, desk)
    await go(page, '/new')
    const machines = page.getByLabel('Run on').locator('option')
    await until(async () => (await machines.allTextContents()).join() === 'cloud,desk,laptop', 'three machines')
    await go(page, '/')
    await page
      .getByRole('link', { name: /Add a cart/ })
      .first()
      .waitFor()
    t.equal(await page.getByRole('link', { name: /Add a cart/ }).count(), 1)
    await go(page, '/search?q=taxes')
    await page.locator('.results').first().waitFor()
    t.equal(await page.locator('.results').count(), 1, 'in a search too')
  })

  await t.test('and is notified once', async (t) => {
    const phone = await pushDevice(t, service, cloud)
    await addServer(phone.page, desk)
    await go(phone.page, '/settings/notifications')
    await button(phone.page, 'Turn on for this device').click()
    await phone.page.getByText('The test arrived').waitFor()
    await phone.watch()
    const { id, agent } = await desk.working()
    await agent.end()
    const [shown] = await phone.shows(1)
    await phone.tap(shown)
    await phone.page.waitForURL(new RegExp(`/s/${id}`))
    t.equal(phone.pushes.filter(({ kind }) => kind === 'finished').length, 1)
    t.equal(phone.subscriptions.size, 1)
  })
})
