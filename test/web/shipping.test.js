// From a task to a merged branch on a phone, with the real Claude Code, git and gh.
import fs from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { checkout, project } from '../git-actions/support.js'
import {
  accessibilityFaults,
  button,
  go,
  needsBrowser,
  openApp,
  PHONE,
  reads,
  shareBrowser,
} from '../support/browser.js'
import { claudeEnv } from '../support/claude.js'
import { startGitHub } from '../support/github.js'
import { needs } from '../support/programs.js'
import { scriptedModel, tool } from '../support/scripted-model.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'

shareBrowser(t)

t.test('shipping from a phone', { ...needs('gh'), ...needsBrowser }, async (t) => {
  const [github, model] = [await startGitHub(t), await scriptedModel(t)]
  const files = { a: 'a\n', '.gitignore': '.env\nready\n', '.worktreeinclude': '.env\n' }
  const { root, env, user, bare, hook, pushOther } = project({ files, remote: github })
  user.write({ '.env': 'KEY=1\n' })
  const server = await startServer(t, {
    home: root,
    env: { ...env, ...claudeEnv({ home: root, modelUrl: model.url }), no_proxy: '127.0.0.1' },
  })
  // An earlier task, whose choices the next one starts with.
  const choices = { agent: 'claude', cwd: user.path, worktree: true, trust: true, mode: 'acceptEdits' }
  const earlier = await server.createSession({ ...choices, branch: 'earlier', setup: 'cp .env ready' })
  const page = await openApp(t, server, PHONE)
  const [bar, sheet] = [page.getByRole('region', { name: 'Branch' }), page.getByRole('dialog')]
  const link = (name) => page.getByRole('link', { name })
  const write = (file_path, content) => tool('Write', { file_path, content })
  const heard = () => model.requests.at(-1).said
  /** As when the user comes back to the app, which spares the wait for the next poll. */
  const look = () => page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')))

  await t.test('a task is merged in at most 12 taps', async (t) => {
    let taps = 0
    const tap = (target) => (taps++, target.tap())
    model.reply(write('greeting.txt', 'Helo\n'), write('notes.txt', 'Scratch\n'))
    model.reply('The app now **greets** its users.')
    await tap(link('New session').first())
    await page.getByRole('textbox', { name: 'Task' }).fill('Add a greeting')
    await tap(button(page, 'Send'))
    await bar.getByText('2 files changed').waitFor()
    const session = (await server.call('GET', '/v1/sessions')).sessions.find(({ id }) => id !== earlier.id)
    const task = checkout(session.cwd, env)
    t.equal(task.read('ready'), 'KEY=1\n', 'it was set up')

    await tap(link('Changes').first())
    await page.getByText('greeting.txt').first().waitFor()
    await tap(link(/^Back/))
    await tap(button(bar, 'Commit'))
    const message = sheet.getByRole('textbox', { name: 'Commit message' })
    t.equal(await message.inputValue(), 'Add a greeting\n\nThe app now greets its users.')
    await message.fill('Greet users\n\nThey asked.')
    await tap(sheet.getByRole('checkbox', { name: /notes/ }))
    t.same(await accessibilityFaults(page), [])
    await tap(button(sheet, 'Commit and push'))
    await reads(page, /pushed/)
    t.equal(bare.git('show', '--format=%an: %s', '--name-only', session.branch), 'Ada: Greet users\n\ngreeting.txt')
    github.check(session.branch, 'spelling', 'pending')
    await tap(button(bar, 'Open a pull request'))
    await bar.getByText('1 check running').waitFor()

    github.check(session.branch, 'spelling', 'failed', 'Helo is no word\n')
    await look()
    await bar.getByText('1 check failed').waitFor()
    fs.rmSync(join(session.cwd, 'notes.txt'))
    model.reply(write('greeting.txt', 'Hello\n'))
    model.reply('The typo is gone.')
    await tap(button(bar, 'Ask agent to fix'))
    await tap(button(bar, 'Commit'))
    t.ok(model.requests.some(({ said }) => said.includes('Helo is no word')))
    t.equal(await message.inputValue(), 'Fix the failed check: spelling\n\nThe typo is gone.')
    await tap(button(sheet, 'Commit and push'))
    await until(() => bare.git('show', `${session.branch}:greeting.txt`) === 'Hello')
    github.check(session.branch, 'spelling', 'passed')
    await look()
    await bar.getByText('Checks passed').waitFor()
    await tap(button(bar, 'Merge and archive'))
    await until(async () => (await server.session(session.id)).archived)
    await page.getByText(/is merged and archived/).waitFor()
    await button(page.getByRole('status'), 'Unarchive').waitFor()
    t.same(
      [bare.git('log', '-1', '--format=%s', 'main'), bare.git('show', 'main:greeting.txt')],
      ['Greet users (#1)', 'Hello'],
    )
    t.ok(taps <= 12, `${taps} taps`)
  })

  await t.test('a failed hook, a rejected push and a conflict each have their next step', async (t) => {
    const task = checkout(earlier.cwd, env)
    task.write({ a: 'mine\n' })
    const lint = hook('pre-commit', 'echo Lint failed; exit 1')
    await go(page, `/s/${earlier.id}`)
    await button(bar, 'Commit').tap()
    await sheet.getByRole('textbox').fill('My words')
    await button(sheet, 'Commit').tap()
    await reads(page, 'Lint failed')
    fs.rmSync(lint)
    model.reply('Lint passes.')
    await button(bar, 'Ask agent to fix').tap()
    await button(bar, 'Commit').tap()
    t.match(heard(), 'Lint failed')
    t.equal(await sheet.getByRole('textbox').inputValue(), 'My words')
    await button(sheet, 'Commit').tap()

    bare.git('branch', 'earlier', 'main')
    pushOther('earlier', { a: 'theirs\n' })
    await button(bar, 'Push').tap()
    await button(bar, 'Update').tap()
    await reads(page, 'conflicts with origin/earlier')
    t.same([task.read('a'), task.status()], ['mine\n', ''])
    model.reply('I will merge it.')
    await button(bar, 'Ask agent to fix').tap()
    await reads(page, 'I will merge it.')
    t.match(heard(), /Merge `refs\/remotes\/origin\/earlier`[^]*- a/)
    await link(/^Back/).tap()
    await page.locator('.session').getByText('Not pushed').waitFor()
  })

  await t.test('a merge leaves a message for later its time, and archiving says that it pauses it', async (t) => {
    const { id, cwd } = await server.createSession({ ...choices, branch: 'later', setup: '' })
    const task = checkout(cwd, env)
    task.write({ 'later.txt': 'Later\n' })
    await server.call('POST', `/v1/sessions/${id}/git`, { id: 'commit', action: 'commit', message: 'Later' })
    const at = Date.now() + 3_600_000
    await server.command(id, { type: 'send', id: 'check', text: 'Check the deploy', at })
    await go(page, `/s/${id}`)
    await reads(page, 'Sends at')
    await bar.locator('.ship-state').tap()
    await button(sheet, 'Merge locally into main').tap()
    const archive = bar.locator('[aria-disabled=false]', { hasText: 'Archive' })
    await archive.waitFor()
    t.match(await server.session(id), { archived: false, queueHeld: false, nextSendAt: at })
    await archive.tap()
    await page.getByText('is merged and archived. Messages for later are paused.').waitFor()
  })
})
