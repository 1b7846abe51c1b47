import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { utimesSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import {
  accessibilityFaults,
  button,
  composer,
  go,
  needsBrowser,
  openApp,
  PHONE,
  reads,
  shareBrowser,
} from '../support/browser.js'
import { append, call, reply, result, user, writeSession } from '../support/claude-files.js'
import { isAlive } from '../support/processes.js'
import { startServer } from '../support/server.js'

shareBrowser(t)

t.test('a session from a terminal is found, followed, forked, taken over and handed back', needsBrowser, async (t) => {
  const server = await startServer(t)
  const config = server.env.CLAUDE_CONFIG_DIR
  const page = await openApp(t, server, { ...PHONE, route: '/new', permissions: ['clipboard-read', 'clipboard-write'] })
  async function looksRight(name) {
    t.same(await accessibilityFaults(page), [], name)
    t.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width)
  }

  for (let n = 0; n < 55; n++) utimesSync(writeSession(config, [user(`Older task ${n}`)]).path, 0, 1e9 + n)
  const long = writeSession(
    config,
    Array.from({ length: 200 }, () => user('A long one', { padding: 'x'.repeat(15_000) })),
  )
  const file = writeSession(config, [
    user('Why is the <b>cart</b> total wrong when it is empty, and can you fix it?'),
    call('a', 'Bash', { command: 'npm test' }),
    result('a', '1 failed'),
    reply('It starts from **undefined**.'),
  ])
  // Stands in for Claude Code, whose own record and exit are covered in hand-off.test.js.
  const terminal = spawn('sleep', ['300'])
  t.teardown(() => terminal.kill())
  await once(terminal, 'spawn')
  const { pid } = terminal
  append(
    join(config, 'sessions', `${pid}.json`),
    JSON.stringify({ pid, sessionId: file.id, startedAt: Date.now() + 1000 }),
  )

  await page.getByRole('link', { name: 'Continue a session from a terminal' }).click()
  await button(page, /Older task 54/).waitFor()
  await looksRight('list')
  await button(page, 'Show older sessions').click()
  await button(page, /Older task 0/).waitFor()
  t.equal(await button(page, /Older task/).count(), 55)

  await button(page, /<b>cart<\/b>.*In a terminal/).click()
  await reads(page, 'It starts from')
  const original = new URL(page.url()).hash
  append(file.path, [user('Fix it, then'), reply('Fixed.')])
  await reads(page, 'Fixed.')
  await button(page, 'Take over…').waitFor()
  t.equal(await composer(page).count(), 0)
  await looksRight('following')

  await button(page, 'Fork a copy').click()
  await reads(page, 'This is a fork of')
  await page.getByRole('heading', { name: /^Fork of Why/ }).waitFor()
  await composer(page).waitFor()
  await looksRight('fork')

  await go(page, original)
  await button(page, 'Take over…').click()
  await looksRight('confirm')
  t.ok(isAlive(pid), 'nothing ends before it is confirmed')
  await button(page, 'Take over').click()
  await composer(page).waitFor()
  t.notOk(isAlive(pid))

  await button(page, 'Session menu').click()
  await button(page, 'Continue in a terminal').click()
  await button(page.getByRole('dialog'), /^Copy/).click()
  await button(page, 'Copied').waitFor()
  await looksRight('hand-back')
  t.equal(
    await page.evaluate(() => navigator.clipboard.readText()),
    `cd /work/shop && CLAUDE_CONFIG_DIR=${config} claude --resume ${file.id}`,
  )

  await t.test('a long import shows how far it is', async (t) => {
    // However fast it is, the page hears of its end only once it has shown its progress.
    await page.routeWebSocket(/\/v1\/socket/, (socket) =>
      socket.connectToServer().onMessage((frame) => {
        const { session } = JSON.parse(frame)
        if (session?.agentSessionId !== long.id || session.importing !== undefined) socket.send(frame)
      }),
    )
    await page.route('**/v1/imports', async (route) => {
      const response = await route.fetch()
      await button(page, /Importing [1-9]\d*%/).waitFor()
      await page.getByRole('region', { name: 'A long one' }).locator('.entry').last().waitFor()
      await route.fulfill({ response })
    })
    await go(page, '/imports')
    await page.reload()
    await button(page, /A long one/).click()
    await reads(page, 'A long one')
    t.match(
      (await server.call('GET', '/v1/sessions')).sessions.find(({ title }) => title === 'A long one'),
      { agentSessionId: long.id },
    )
  })
})
