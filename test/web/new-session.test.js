import { existsSync, mkdirSync, rmSync } from 'node:fs'
import { basename, join } from 'node:path'
import t from 'tap'
import { button, composer, go, needsBrowser, openApp, PHONE, reads, shareBrowser, stored } from '../support/browser.js'
import { tempFolder } from '../support/folders.js'
import { needs } from '../support/programs.js'
import { startProxy } from '../support/proxy.js'
import { repository } from '../support/repository.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'
import { chooseFolder, startTask, taskField } from './start-task.js'

shareBrowser(t)
const server = await startServer(t)
const proxy = await startProxy(t, server.url)
const test = (name, run) => t.test(name, { ...needsBrowser, ...needs('git') }, run)

let opened
const app = () => (opened ??= openApp(t, server, { url: proxy.url, serviceWorkers: 'allow', ...PHONE }))
const messages = async (id) => (await server.transcript(id)).filter(({ type }) => type === 'user_message')
const sessionsIn = async (folder) =>
  (await server.call('GET', `/v1/sessions?${new URLSearchParams({ folder })}`)).sessions

async function goOffline(page) {
  proxy.refuse()
  await page.getByRole('complementary', { name: 'Connection' }).waitFor()
}

async function goOnline(page) {
  proxy.restore()
  await page.evaluate(() => dispatchEvent(new Event('online')))
}

test('choosing, making or losing a folder keeps the other choices, and what is not ready says so', async (t) => {
  const page = await app()
  await go(page, '/new')
  const agent = page.getByLabel('Agent', { exact: true })
  await agent.selectOption('claude')
  await page.getByRole('alert').getByText(/log/i).waitFor()
  await agent.selectOption('puppet')
  await page.getByLabel('Permissions').selectOption('plan')

  mkdirSync(join(server.home, 'proj'))
  await chooseFolder(page, '~/proj')
  await page.getByRole('radio', { name: 'Trust it' }).waitFor()
  t.same([await agent.inputValue(), await page.getByLabel('Permissions').inputValue()], ['puppet', 'plan'])

  rmSync(join(server.home, 'proj'), { recursive: true })
  await agent.selectOption('demo')
  await button(page, 'Choose another').click()
  await button(page, 'Another folder…').click()
  await button(page, 'Go to the home folder').click()
  await button(page, 'Up one folder').waitFor()
  await button(page, 'New folder…').click()
  await page.getByLabel('Path').fill('~/fresh')
  await button(page, 'Make the folder').click()
  await page.getByText('What shall we do in fresh?').waitFor()
  await button(page, 'Start an empty session').click()
  await composer(page).waitFor()
  t.match(await sessionsIn(join(server.home, 'fresh')), [{ agent: 'demo' }], 'the demo asked for no trust')

  const source = repository({ 'a.txt': 'a' }).root
  await go(page, '/new')
  await button(page, 'Folder: fresh').click()
  await button(page, 'Clone a repository…').click()
  await page.getByLabel('Repository URL').fill(source)
  await button(page, 'Clone').click()
  await button(page, `Folder: ${basename(source)}`).waitFor()
  t.ok(existsSync(join(server.home, basename(source), 'a.txt')), 'a clone goes beside the last folder')
})

test('a task gets its worktree and set-up, and the next one repeats them offline, once, with its file', async (t) => {
  const page = await app()
  const { root } = repository({ 'package-lock.json': '{}' })
  await go(page, '/')
  const choices = { folder: root, agent: 'puppet', worktree: true, setup: 'touch ready', trust: true }
  const first = await startTask(page, 'Fix the cart', choices)
  await reads(page, 'Fix the cart')
  t.match((await server.session(first)).branch, /fix-the-cart/)

  await page.evaluate(() => navigator.serviceWorker.ready)
  await go(page, '/')
  await goOffline(page)
  await page.locator('a.new-session').click()
  await taskField(page).fill('Add a logo')
  await page
    .locator('[type=file]')
    .setInputFiles({ name: 'logo.txt', mimeType: 'text/plain', buffer: Buffer.from('x') })
  await button(page, 'Remove logo.txt').waitFor()
  await button(page, 'Send').click()
  await until(async () => (await stored(page)).includes('"creates"'))
  await go(page, '/')
  await page.reload()
  await page.getByRole('link', { name: /Add a logo.*Waiting/ }).click()

  // The first reply is lost.
  await page.context().route('**/v1/sessions', (route) => route.fetch().then(() => route.abort()), { times: 1 })
  await goOnline(page)
  await reads(page, 'Add a logo')
  const [second, ...rest] = await sessionsIn(root).then((all) => all.filter(({ id }) => id !== first))
  t.match([second, rest.length], [{ agent: 'puppet', branch: /add-a-logo/ }, 0])
  await server.puppet(second)
  t.ok(existsSync(join(second.cwd, 'ready')))
  t.match(await messages(second.id), { length: 1, 0: { text: 'Add a logo', attachments: [{ name: 'logo.txt' }] } })
  t.equal((await messages(first)).length, 1)
})

test('a refused task keeps its words and choices, and the screen recovers by itself', async (t) => {
  const page = await app()
  const { cwd } = await server.createSession({ cwd: tempFolder(), trust: false })
  await go(page, '/new')
  await button(page, `Folder: ${basename(cwd)}`).waitFor()
  await goOffline(page)
  await go(page, '/')
  await startTask(page, 'Words to keep')
  rmSync(cwd, { recursive: true })
  await goOnline(page)
  await page.getByText(/^Not started\./).waitFor()

  await goOffline(page)
  await button(page, 'Edit').click()
  t.equal(await taskField(page).inputValue(), 'Words to keep')
  t.equal(await page.getByRole('alert').count(), 0)
  await goOnline(page)
  await button(page, 'Choose another').waitFor()
})
