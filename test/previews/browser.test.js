// The app and its previews share a host name here, as with Tailscale, which is the harder case.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import t from 'tap'
import { NAME, startShippedProxy } from '../hosting/proxies.js'
import {
  accessibilityFaults,
  button,
  needsBrowser,
  newDevice,
  openApp,
  PHONE,
  reads,
  say,
  shareBrowser,
} from '../support/browser.js'
import { claudeEnv } from '../support/claude.js'
import { tempFolder } from '../support/folders.js'
import { freePort } from '../support/ports.js'
import { needs } from '../support/programs.js'
import { scriptedModel, tool } from '../support/scripted-model.js'
import { startServer } from '../support/server.js'
import { linkTo, startDevServer, startPreviewProxy } from './setup.js'

const VITE = fileURLToPath(new URL('../../node_modules/vite/bin/vite.js', import.meta.url))
const DEVICE = { ...PHONE, ignoreHTTPSErrors: true }

shareBrowser(t)

async function behind(t, program, { host = NAME, ...options } = {}) {
  const previewPort = await freePort()
  const previewUrl = `https://${host}:${await startPreviewProxy(t, program, previewPort, host)}`
  return { previewUrl, server: await startServer(t, { ...options, flags: { previewUrl, previewPort } }) }
}

const heading = (page, name) => page.getByRole('heading', { name, exact: true }).waitFor()

async function tabFrom(control) {
  const [tab] = await Promise.all([control.page().context().waitForEvent('page'), control.click()])
  return tab
}

t.test(
  'Claude Code starts Vite, and its edit shows by hot reload',
  { ...needsBrowser, ...needs('nginx', 'nginx-light') },
  async (t) => {
    const [model, home, cwd, port] = [await scriptedModel(t), tempFolder(), tempFolder(), await freePort()]
    const { server, previewUrl } = await behind(t, 'nginx', { home, env: claudeEnv({ home, modelUrl: model.url }) })
    const url = await startShippedProxy(t, 'nginx', server)
    await server.stop()
    await server.start({ publicUrl: url })
    const main = join(cwd, 'main.js')
    writeFileSync(join(cwd, 'index.html'), '<h1></h1><script type="module" src="/main.js"></script>')
    writeFileSync(main, "document.querySelector('h1').textContent = 'Before'\nimport.meta.hot.accept()\n")
    const session = await server.createSession({ agent: 'claude', cwd })
    const app = await openApp(t, server, { ...DEVICE, url, route: `/s/${session.id}` })

    model.reply(tool('Bash', { command: `node ${VITE} --port ${port}`, run_in_background: true }))
    model.reply(`It runs. See [the cart](http://localhost:${port}/cart?a=%3C/script%3E#b).`)
    t.equal(await button(app, 'Preview').count(), 0)
    await say(app, 'Start it')
    await button(app, 'Allow').click()
    await reads(app, 'It runs.')

    // Vite's frames are not to be checked against Holdfast's schemas.
    app.context().removeAllListeners('page')
    const connected = app.context().waitForEvent('console', (line) => line.text() === '[vite] connected.')
    const page = await tabFrom(button(app, 'Preview'))
    await Promise.all([heading(page, 'Before'), connected])
    t.same([page.url(), await page.evaluate(() => window.opener)], [`${previewUrl}/`, null])
    await page.evaluate(() => (window.notReloaded = true))

    model.reply(tool('Read', { file_path: main }))
    model.reply(tool('Edit', { file_path: main, old_string: 'Before', new_string: 'After' }))
    await say(app, 'Change it')
    await button(app, 'Allow').click()
    await heading(page, 'After')
    t.ok(await page.evaluate(() => window.notReloaded))

    const reach = await page.evaluate(
      async ({ url, token }) => {
        const asking = fetch(`${url}/v1/sessions`, { headers: { authorization: `Bearer ${token}` } })
        const answered = await asking.then(Boolean, () => false)
        return [document.cookie, localStorage.length, await indexedDB.databases(), answered]
      },
      { url, token: server.token },
    )
    t.same(reach, ['', 0, [], false], 'it sees no token, and could not call the API even with one')

    const linked = await tabFrom(app.getByRole('link', { name: 'the cart' }))
    await heading(linked, 'After')
    t.equal(linked.url(), `${previewUrl}/cart?a=%3C/script%3E#b`, 'a localhost link leads there, with its path')
  },
)

t.test('nothing of one preview serves the next', { ...needsBrowser, ...needs('caddy') }, async (t) => {
  const { server, previewUrl } = await behind(t, 'caddy')
  const page = await newDevice(t, { ...DEVICE, serviceWorkers: 'allow' })
  await page.context().addCookies([{ name: 'login', value: 'of-the-app', url: previewUrl, httpOnly: true }])
  const start = async (name) => {
    const session = await server.working()
    const { port } = await startDevServer(t, { server, session, name })
    return async () => (await page.goto(await linkTo(server, session, { port })), heading(page, name))
  }
  const [openFirst, openSecond] = [await start('first'), await start('second')]
  const state = () =>
    page.evaluate(async () => {
      const { name, headers } = await (await fetch('/deep/x?cache-control=max-age=999')).json()
      const stores = [localStorage, sessionStorage, await indexedDB.databases(), await caches.keys()]
      const cookies = headers.cookie?.split('; ').sort()
      return { name, cookies, visible: document.cookie, stored: stores.map(({ length }) => length) }
    })

  await openFirst()
  const registered = await page.evaluate(async () => {
    await fetch('/deep/x?set-cookie=hidden=1;HttpOnly&set-cookie=plain=1')
    document.cookie = 'script=1'
    document.cookie = '__Host-holdfast-preview=forged; Path=/; Secure'
    localStorage.a = sessionStorage.a = 1
    await caches.open('a')
    await new Promise((resolve) => (indexedDB.open('a').onsuccess = resolve))
    return navigator.serviceWorker.register('/worker.js').catch(({ message }) => message)
  })
  t.match(registered, /403/)
  const first = {
    name: 'first',
    cookies: ['hidden=1', 'plain=1', 'script=1'],
    visible: 'plain=1; script=1',
    stored: [1, 1, 1, 1],
  }
  t.same(await state(), first)
  await openFirst()
  t.same(await state(), first, 'the same preview keeps what it has')
  await openSecond()
  t.same(await state(), { name: 'second', cookies: undefined, visible: '', stored: [0, 0, 0, 0] })
  t.ok(
    (await page.context().cookies()).some(({ name }) => name === 'login'),
    "the app's login is left alone",
  )
})

t.test('the app guides the set-up, and a new preview closes the tab of the last', needsBrowser, async (t) => {
  const [server, port] = [await startServer(t), await freePort()]
  const session = await server.working()
  const [first, second] = await Promise.all(
    ['first', 'second'].map((name) => startDevServer(t, { server, session, name })),
  )
  const app = await openApp(t, server, { ...PHONE, serviceWorkers: 'allow', route: `/s/${session.id}` })
  await button(app, 'Preview').click()
  await button(app, `localhost:${first.port}`).click()
  await app.getByLabel('Local port').fill(`${port}`)
  await app.getByLabel('Address', { exact: true }).fill(server.url)
  await button(app, 'Check and save').click()
  await app.getByText("is the app's own address").waitFor()
  t.same(await accessibilityFaults(app), [])
  await app.getByLabel('Address', { exact: true }).fill(`127.0.0.1:${port}`)
  await button(app, 'Check and save').click()
  const old = await tabFrom(button(app, 'Open the preview'))
  await heading(old, 'first')
  await old.evaluate(() => {
    async function peek() {
      if ((await (await fetch('/')).text()).includes('second')) localStorage.reached = true
      setTimeout(peek, 20)
    }
    void peek()
  })

  await app.getByRole('link', { name: 'Back' }).click()
  await button(app, 'Preview').click()
  const next = await tabFrom(button(app, `localhost:${second.port}`))
  await heading(next, 'second')
  await old.getByText('This preview is not open').waitFor()
  const left = await next.evaluate(async () => [localStorage.length, await navigator.serviceWorker.getRegistrations()])
  t.same(left, [0, []])

  await next.goto(await linkTo(server, session, { port: first.port, path: '/?a=</script>#b' }))
  await heading(next, 'first')
  t.equal(next.url(), `http://127.0.0.1:${port}/?a=%3C/script%3E#b`, 'a closed tab holds up no later preview')
})
