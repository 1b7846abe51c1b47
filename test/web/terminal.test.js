import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { TERMINAL_LIMITS } from '#schemas/limits.js'
import { accessibilityFaults, button, go, needsBrowser, openApp, PHONE, shareBrowser } from '../support/browser.js'
import { tempFolder } from '../support/folders.js'
import { needs } from '../support/programs.js'
import { startProxy } from '../support/proxy.js'
import { attachShell, needsTmux, startTerminalServer } from '../support/terminal.js'
import { until } from '../support/wait.js'

shareBrowser(t)
const test = (name, run) => t.test(name, { ...needsBrowser, ...needsTmux, ...needs('vim') }, run)
const server = await startTerminalServer(t)

const rows = (page) => page.locator('.xterm-rows > div')
const screen = async (page) =>
  (await rows(page).allTextContents())
    .map((row) => row.trimEnd())
    .join('\n')
    .trimEnd()
const enter = (page, text) => page.keyboard.insertText(text).then(() => page.keyboard.press('Enter'))

async function shows(page, pattern) {
  await until(async () => pattern.test(await screen(page)), String(pattern)).catch(async (error) => {
    throw new Error(`${error.message} in:\n${await screen(page)}`)
  })
}

async function openShell(t, options) {
  const session = await server.createSession()
  const page = await openApp(t, server, { route: `/s/${session.id}/terminal`, ...options })
  await shows(page, /shell>$/)
  return { ...session, page }
}

test('a full-screen program is still there, and works, after a reload and a server restart', async (t) => {
  const { id, cwd } = await server.createSession()
  const page = await openApp(t, server, { route: `/s/${id}` })
  await button(page, 'Session menu').click()
  await button(page, 'Terminal').click()
  await shows(page, /shell>$/)
  await enter(page, "printf '\\e[38;2;0;0;130mnavy\\n'; vim -u NONE -N -n -c 'set showmode' notes")
  await shows(page, /^~$/m)
  await page.keyboard.type('ione\ntwo')
  const editing = /^one\ntwo\n~[^]*-- INSERT --$/
  await shows(page, editing)

  await page.reload()
  await shows(page, editing)
  await server.kill()
  await page.getByText('Keys are not sent').waitFor()
  await page.keyboard.type('lost')
  await server.start()
  await page.locator('.terminal-note').waitFor({ state: 'hidden' })
  await shows(page, editing)

  await page.keyboard.press('ArrowUp')
  await page.keyboard.insertText(' 日本')
  await page.keyboard.press('Escape')
  await page.keyboard.type(':wq\n')
  await shows(page, /^navy\nshell>$/m)
  t.equal(readFileSync(join(cwd, 'notes'), 'utf8'), 'one 日本\ntwo\n')
  const colour = () => page.getByText('navy', { exact: true }).evaluate((span) => getComputedStyle(span).color)
  await until(async () => (await colour()) === 'rgb(0, 0, 130)', 'a style to pass the content security policy')
  t.strictSame(await accessibilityFaults(page), [])

  await enter(page, 'exit')
  await button(page, 'Start a new one').click()
  await shows(page, /^shell>$/)
})

test('Ctrl-C stops a flood on a slow link, and what is pasted waits for Enter', async (t) => {
  const proxy = await startProxy(t, server.url)
  await server.call('PUT', '/v1/public-url', { url: proxy.url })
  const { page, cwd } = await openShell(t, { url: proxy.url, permissions: ['clipboard-read', 'clipboard-write'] })
  proxy.throttle(100_000)
  await enter(page, 'yes')
  await shows(page, /^y\ny\ny/)
  await page.keyboard.press('Control+c')
  await shows(page, /shell>$/)

  await page.evaluate(() => navigator.clipboard.writeText('touch one\ntouch two\n'))
  await page.keyboard.press('Control+Shift+v')
  await shows(page, /shell> touch one\ntouch two$/)
  t.notOk(existsSync(join(cwd, 'one')))
  await page.keyboard.press('Enter')
  await until(() => existsSync(join(cwd, 'one')) && existsSync(join(cwd, 'two')))

  await page.evaluate((length) => navigator.clipboard.writeText('x'.repeat(length)), TERMINAL_LIMITS.paste + 1)
  await page.keyboard.press('Control+Shift+v')
  await page.getByText('That is too much to paste').waitFor()
})

test('a phone has the keys that it lacks, scrolls by touch, and takes the size when it is used', async (t) => {
  const { id, cwd, page } = await openShell(t, PHONE)
  // The program also asks for the cursor's place and a colour, of which only tmux's one answer may arrive.
  const asks = "printf '\\e[?1h\\e[H\\e[6n\\e]4;1;?\\a\\e[2Jready'"
  writeFileSync(join(cwd, 'record'), `stty raw -echo; ${asks}; cat -v`)
  await enter(page, 'timeout --foreground 60 bash record')
  await shows(page, /^ready\^\[\[1;1R$/)
  for (const key of ['Esc', 'Up', 'Ctrl', 'Left', 'Ctrl']) await button(page, key).tap()
  await page.keyboard.type('aa')
  await button(page, 'Tab').tap()
  await page.keyboard.type('.')
  await shows(page, /^ready\^\[\[1;1R\^\[\^\[OA\^\[\[1;5D\^Aa +\.$/)
  t.strictSame(await accessibilityFaults(page), [])

  const other = await server.createSession()
  await go(page, `/s/${other.id}/terminal`)
  await shows(page, /^shell>$/)
  const tall = await rows(page).count()
  await attachShell(server, other.id, { cols: 120, rows: 10 })
  await page.getByText('Sized for another device').waitFor()
  await enter(page, 'seq 200')
  await until(async () => (await rows(page).count()) === tall)
  await page.setViewportSize({ width: 390, height: 450 })
  await until(async () => (await rows(page).count()) < tall)
  await shows(page, /200\nshell>$/)

  const touch = await page.context().newCDPSession(page)
  for (const [type, y] of [
    ['touchStart', 100],
    ['touchMove', 200],
    ['touchMove', 300],
    ['touchEnd', 300],
  ]) {
    await touch.send('Input.dispatchTouchEvent', { type, touchPoints: [{ x: 200, y }] })
  }
  await shows(page, /\n1[89]\d$/)

  await server.call('DELETE', `/v1/sessions/${other.id}`)
  await page.getByText('This session is gone').waitFor()
  await server.call('DELETE', `/v1/sessions/${id}`)
})

t.test(
  'when it is off, or tmux is missing, the app says how to get it and fetches no xterm',
  needsBrowser,
  async (t) => {
    const bare = await startTerminalServer(t, { env: { PATH: tempFolder() }, flags: { terminal: false } })
    const { id } = await bare.createSession()
    const page = await openApp(t, bare, { route: `/s/${id}/terminal` })
    await page.getByText('holdfast serve --terminal').waitFor()
    t.strictSame(await accessibilityFaults(page), [])

    await bare.stop()
    await bare.start({ terminal: true })
    await button(page.getByRole('main'), 'Retry').click()
    await page.getByText('brew install tmux').waitFor()
    const fetched = await page.evaluate(() => performance.getEntriesByType('resource').map(({ name }) => name))
    t.ok(fetched.some((name) => name.includes('/assets/terminal-')))
    t.notOk(fetched.some((name) => name.includes('/assets/shell-view-')))
  },
)
