import { execFileSync } from 'node:child_process'
import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import {
  accessibilityFaults,
  button,
  composer,
  DESKTOP,
  go,
  needsBrowser,
  openApp,
  PHONE,
  shareBrowser,
} from '../support/browser.js'
import { needs } from '../support/programs.js'
import { numbered, repository } from '../support/repository.js'
import { holdfast, startServer } from '../support/server.js'

shareBrowser(t)
const server = await startServer(t)
const test = (name, run) => t.test(name, { ...needsBrowser, ...needs('git') }, run)
const link = (scope, name) => scope.getByRole('link', { name, exact: true })
const heads = async (page) =>
  (await page.locator('.changed-file > button').allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim())

const CART = `// Totals\n${numbered(8, '// note')}const total = 1\nexport default total\n`

test('on a phone, the changes read well, and quoted lines go to the composer', async (t) => {
  const { root, write, commit } = repository({ 'src/cart.js': CART, gone: 'old\n', before: numbered(9) })
  const { id } = await server.createSession({ cwd: root })
  // Creation does not wait long for the start to be recorded. This does.
  await server.call('GET', `/v1/sessions/${id}/changes`)
  commit({ 'src/cart.js': CART.replace('total = 1', 'total = 0'), gone: null, before: null, after: numbered(9) })
  write({ 'new.html': `<img src=x> ${'wide'.repeat(900)}\n`, 'logo.png': '\x89PNG\0', dump: 'x'.repeat(3e6) })
  const page = await openApp(t, server, { ...PHONE, route: `/s/${id}` })
  await composer(page).fill('Two things:')
  await link(page, 'Changes').click()
  await page.locator('ins .hl-keyword').waitFor()
  t.same(await heads(page), [
    'after from before Renamed',
    'dump New',
    'gone Deleted −1',
    'logo.png New Binary',
    'new.html New +1',
    'cart.js src +1 −1',
  ])
  for (const text of ['Too large to show · 3.0 MB', 'Binary · 6 B', /^<img src=x> .*1,612 more characters/]) {
    await page.getByText(text).waitFor()
  }
  t.ok(await page.locator('main .scroll').evaluate((pane) => pane.scrollWidth === pane.clientWidth))

  await button(page, 'const total = 1').tap()
  await button(page, 'export default total').tap()
  await page.getByLabel('Comment').fill('Why zero?')
  t.same(await accessibilityFaults(page), [])
  await button(page, 'Quote').tap()
  await button(page, /^gone/).tap()
  await button(page, 'old').tap()
  await button(page, 'Quote').tap()
  await link(page, 'Open it').tap()
  t.equal(
    await composer(page).inputValue(),
    'Two things:\n\nsrc/cart.js:10-11\n> -const total = 1\n> +const total = 0\n>  export default total\n\nWhy zero?' +
      '\n\ngone:1 (removed)\n> old\n\n',
  )
})

test('on a desktop, changes sit beside the chat, and a choice of lines outlasts other taps and a refresh', async (t) => {
  const before = numbered(100)
  const { root, write } = repository({ a: before, 'yarn.lock': 'one\n' })
  write({ 'node_modules/x': '' })
  const { id, agent } = await server.working({ cwd: root })
  const page = await openApp(t, server, { ...DESKTOP, route: `/s/${id}/changes?scope=last_turn` })
  await page.getByText('Nothing changed in the files that were compared').waitFor()
  await page.getByText('Dependencies').waitFor()
  write({ a: before.replace('line 2\n', 'line two\n').replace('100\n', '100'), 'yarn.lock': 'two\n' })
  await agent.end()
  await page.getByText('No newline at end of file').waitFor()
  t.same(await page.locator('.lines mark').allInnerTexts(), ['2', 'two'])
  t.equal(await button(page, /^yarn.lock/).getAttribute('aria-expanded'), 'false')
  await page.locator('.changes-button[data-count="2"]').waitFor()

  await button(page, 'line 1').click()
  await page.getByLabel('Comment').fill('Never mind')
  await button(page, 'Cancel').click()
  await button(page, 'line two').click()
  await button(page, 'line 98').click()
  await Promise.all([page.waitForResponse(/\/diff\?/), button(page, 'Refresh').click()])
  await button(page, 'Show more lines above').click()
  await button(page, 'line 77').waitFor()
  t.same(await page.locator('.lines [aria-pressed=true]').allInnerTexts(), ['line two', 'line 98'])
  await button(page, 'Split view').click()
  const [old, now] = [await button(page, 'line 2').boundingBox(), await button(page, 'line two').boundingBox()]
  t.ok(old.y === now.y && old.x < now.x)
  t.same(await accessibilityFaults(page), [])
  await button(page, 'Quote').click()
  t.equal(await composer(page).inputValue(), 'a:2\n> line two\n\na:98\n> line 98\n\n')
})

test('the list follows the agent, and a long diff comes a part at a time', async (t) => {
  const { root, write } = repository({ a: 'a\n' })
  const { id, agent } = await server.working({ cwd: root })
  const page = await openApp(t, server, { route: `/s/${id}/changes` })
  await page.getByText('No changes', { exact: true }).waitFor()
  write({ long: numbered(1000) })
  await agent.end()
  await button(page, /^long/).click()
  await button(page, 'Show more (600 lines left)').click()
  await page.getByText('line 1000').waitFor()
  t.equal(await page.locator('ins').count(), 1000)
})

test('a folder without git says so, and its files can still be viewed and quoted, but none outside', async (t) => {
  const { id, session, agent } = await server.working()
  const file = join(session.cwd, 'a & b.txt')
  writeFileSync(file, 'one\ntwo\n')
  await agent.say({ type: 'tool_call', id: 'r', name: 'Read', input: { file_path: file } })
  const page = await openApp(t, server, { route: `/s/${id}`, colorScheme: 'dark' })
  await button(page, /^Read/).click()
  await link(page, 'View file').click()
  await button(page, 'two').press('Enter')
  t.same(await accessibilityFaults(page), [])
  await page.getByLabel('Comment').press('Enter')
  await link(page, 'Back').click()
  t.equal(await composer(page).inputValue(), 'a & b.txt:2\n> two\n\n')

  await link(page, 'Changes').click()
  await button(page, 'Uncommitted').click()
  await page.getByText('This folder has no git').waitFor()
  await link(page, 'Files').click()
  await page.getByLabel('Find a file').fill('../other')
  await page.getByLabel('Find a file').press('Enter')
  t.match(await page.getByRole('alert').innerText(), /Only files inside the session's folder/)
})

test('a long write is counted whole, or not at all', async (t) => {
  const { id, agent } = await server.working()
  const page = await openApp(t, server, { ...PHONE, route: `/s/${id}` })
  const write = (id, lines) => ({
    type: 'tool_call',
    id,
    name: 'Write',
    input: { file_path: id, content: numbered(lines, 'a line that is long enough to matter') },
  })
  await agent.say(write('huge', 9000), write('long', 600))
  await button(page, /Write long \+600$/).waitFor()
  await button(page, /Write huge$/).click()
  t.equal(await page.locator('.diff-stat').count(), 1)
  await button(page, /Load all/).click()
  await button(page, /Write huge \+9000$/).waitFor()
})

test('deleting names what a worktree holds, and Manage removes the kept one after showing it again', async (t) => {
  const { root } = repository({ '.gitignore': '.env\n' })
  const { id, cwd } = await server.createSession({ cwd: root, worktree: true })
  writeFileSync(join(cwd, '.env'), 'KEY=1')
  const identity = ['-c', 'user.name=T', '-c', 'user.email=t@example.com']
  const git = (...args) => execFileSync('git', [...identity, ...args], { cwd, env: server.env })
  git('checkout', '-q', '--detach')
  git('commit', '-q', '--allow-empty', '-m', 'Fix the cart')
  const page = await openApp(t, server, { ...PHONE, route: `/s/${id}` })
  const dialog = page.getByRole('dialog')
  await button(page, 'Session menu').click()
  await button(page, 'Delete').click()
  await dialog.getByText('.env').waitFor()
  t.match(await dialog.innerText(), `uncommitted changes and 1 unmerged commit, so it stays at ${cwd}, on no branch.`)
  await button(page, 'Delete').click()
  await page.waitForURL(({ hash }) => !hash.includes(id))

  await go(page, '/manage')
  await button(page, 'Remove…').click()
  t.match(await dialog.innerText(), /lost for good:\s+\.env\s+commit \w+ Fix the cart/)
  t.same(await accessibilityFaults(page), [])
  await button(page, 'Discard').click()
  await page.getByText('Kept worktrees').waitFor({ state: 'detached' })
  t.notOk(existsSync(cwd))
})

test('a worktree goes, as promised, with all the sessions that use it, in whatever order they are named', async (t) => {
  const { root } = repository({ 'sub/a': 'a' })
  async function ownerAndGuest() {
    const owner = await server.createSession({ cwd: root, worktree: true })
    return [owner, await server.createSession({ cwd: join(owner.cwd, 'sub') })]
  }
  const named = await ownerAndGuest()
  await holdfast(['delete', ...named.map(({ id }) => id), '--data', server.data])
  t.notOk(existsSync(named[0].cwd), 'on the command line')

  const [owner, guest] = await ownerAndGuest()
  await server.command(guest.id, { type: 'configure', id: 'g', title: 'Sharing 2' })
  await server.command(owner.id, { type: 'configure', id: 'o', title: 'Sharing 1' })
  await server.command(owner.id, { type: 'send', id: 'm', text: 'Be the newest' })
  const page = await openApp(t, server, { route: '/manage' })
  for (const name of [/Sharing 1/, /Sharing 2/]) await page.getByRole('checkbox', { name }).check()
  await button(page, 'Delete').click()
  await page.getByText('so it goes too').waitFor()
  await button(page.getByRole('dialog'), 'Delete').click()
  await page.getByRole('dialog').waitFor({ state: 'detached' })
  t.notOk(existsSync(owner.cwd), 'in the app')
})
