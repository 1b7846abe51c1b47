// Going back in a session of the real Claude Code, on a phone, while a laptop watches. Each test goes on from the last.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import {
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
import { tempFolder } from '../support/folders.js'
import { repository } from '../support/repository.js'
import { scriptedModel, tool } from '../support/scripted-model.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'

shareBrowser(t)

t.test('undo in the app', needsBrowser, async (t) => {
  const [model, home, project] = [await scriptedModel(t), tempFolder(), repository({ 'cart.js': 'one\n' })]
  const server = await startServer(t, { home, env: claudeEnv({ home, modelUrl: model.url }) })
  const { id } = await server.createSession({ agent: 'claude', cwd: project.root, mode: 'acceptEdits' })
  const route = `/s/${id}`
  const [phone, laptop] = [await openApp(t, server, { ...PHONE, route }), await openApp(t, server, { route })]
  const sheet = phone.getByRole('dialog')
  const read = (name, root = project.root) => existsSync(join(root, name)) && readFileSync(join(root, name), 'utf8')
  const write = (name, content) => tool('Write', { file_path: join(project.root, name), content })
  const remembered = () => JSON.stringify(model.requests.at(-1).messages)
  const gone = (page, text) => conversation(page).getByText(text).waitFor({ state: 'detached' })
  const message = (text) => conversation(phone).locator('.message', { hasText: text }).last()

  async function choose(text, action) {
    await button(message(text), /^Go back/).tap()
    await button(sheet, new RegExp(`^${action}`)).tap()
  }

  await t.test('a turn says what it changed', async (t) => {
    model.reply(write('notes.md', 'a\nb\n'))
    model.reply('Noted.')
    await say(phone, 'Take notes')
    await reads(phone, '1 file +2')
    model.reply(tool('Bash', { command: 'rm notes.md && touch tax.js' }))
    model.reply(tool('Bash', { command: 'echo two > cart.js' }))
    model.reply('Rewrote it.')
    await phone
      .locator('input[type=file]')
      .setInputFiles({ name: 'spec.txt', mimeType: 'text/plain', buffer: Buffer.from('Spec') })
    await phone.getByText('spec.txt').waitFor()
    await say(phone, 'Rewrite the cart')
    const line = conversation(phone).getByRole('link', { name: '3 files +1 −3' })
    t.match(await line.getAttribute('href'), /changes\?turn=\d+$/)
  })

  await t.test('Undo names each file, a conflict and a commit, and folds the turn away on both devices', async (t) => {
    project.write({ 'cart.js': 'mine\n' })
    project.git('commit', '-qam', 'Mine')
    await choose('Rewrite the cart', 'Undo')
    const files = sheet.getByRole('region', { name: '3 files will change' }).locator('.row')
    await files.first().waitFor()
    t.same(await files.allTextContents(), ['cart.jsConflictRestore', 'notes.mdRecreate', 'tax.jsDelete'])
    t.match(await sheet.innerText(), 'Commits were made')
    await button(sheet, 'Overwrite and undo').tap()
    for (const page of [phone, laptop]) await gone(page, 'Rewrote it.')
    t.same([read('cart.js'), read('notes.md'), read('tax.js')], ['one\n', 'a\nb\n', false])
    await button(laptop, /^1 turn undone/).click()
    await reads(laptop, 'Rewrote it.')
  })

  await t.test('Bring back restores the turn, and the edit that was overwritten', async (t) => {
    await button(phone, 'Bring back').tap()
    await button(sheet, 'Bring back').tap()
    await reads(phone, 'Rewrote it.')
    t.same([read('cart.js'), read('notes.md'), read('tax.js')], ['mine\n', false, ''])
  })

  await t.test('Edit and resend keeps the attachment, and Retry the words; the agent forgets', async (t) => {
    model.reply('Tidied.')
    await choose('Rewrite the cart', 'Edit and resend')
    await sheet.getByLabel('Your words').fill('Only tidy the cart')
    await sheet.getByRole('checkbox', { name: /^Files/ }).uncheck()
    await button(sheet, 'Resend').tap()
    await reads(laptop, 'Tidied.')
    t.match(remembered(), /Take notes.*spec\.txt/s)
    t.notMatch(remembered(), 'Rewrite the cart')
    t.equal(read('cart.js'), 'mine\n')

    model.reply('Tidied better.')
    await choose('Only tidy the cart', 'Retry')
    await button(sheet, 'Retry').tap()
    await reads(laptop, 'Tidied better.')
    t.match(remembered(), 'Only tidy the cart')
    t.notMatch(remembered(), 'Tidied.')
  })

  await t.test('an edit that comes too late keeps its words and its attachment', async (t) => {
    await choose('Only tidy the cart', 'Edit and resend')
    await sheet.getByLabel('Your words').fill('Too late')
    await sheet.getByText('No file will change.').waitFor()
    // The page runs nothing between the laptop's message and the tap, so it has not heard of that turn.
    const late = { id: 'late', type: 'send', text: 'Meanwhile' }
    await button(sheet, 'Resend').evaluate(
      (resend, [path, token, body]) => {
        const post = new XMLHttpRequest()
        post.open('POST', path, false)
        post.setRequestHeader('authorization', `Bearer ${token}`)
        post.setRequestHeader('content-type', 'application/json')
        post.send(body)
        for (let running = true; running; running = JSON.parse(post.responseText).running) {
          post.open('GET', path.replace('/commands', ''), false)
          post.setRequestHeader('authorization', `Bearer ${token}`)
          post.send()
        }
        resend.click()
      },
      [`/v1/sessions/${id}/commands`, server.token, JSON.stringify(late)],
    )
    const refused = message('Too late')
    await refused.getByText('The conversation has gone on').waitFor()
    t.match(await refused.innerText(), 'spec.txt')
    t.equal(await button(refused, 'Retry').count(), 0, 'it would be refused every time')
    await button(refused, 'Edit').tap()
    await gone(phone, 'Not sent')
    await button(phone, 'Send').tap()
    const sent = await until(async () => (await server.transcript(id)).find(({ text }) => text === 'Too late'), 'it')
    t.match(sent.attachments, [{ name: 'spec.txt', mime: 'text/plain', bytes: 4 }])
  })

  await t.test('the conversation goes back even if the files cannot be checked', async () => {
    await phone.route('**/rewind?*', (route) => route.fulfill({ status: 500, json: { message: 'Unreadable' } }))
    await choose('Too late', 'Undo')
    await button(sheet, /again|Retry/).waitFor()
    await sheet.getByRole('checkbox', { name: /^Files/ }).uncheck()
    await button(sheet, 'Undo').tap()
    await button(laptop, /^1 turn undone.*Too late/).waitFor()
    await phone.unrouteAll()
  })

  await t.test('a link into abandoned turns opens their fold', async (t) => {
    const { pos } = (await server.transcript(id)).find(({ text }) => text === 'Rewrote it.')
    await go(laptop, `${route}?at=${pos}&text=Rewrote`)
    t.equal(await laptop.locator('.rewound .found').innerText(), 'Rewrote it.')
  })

  await t.test("a branch into a worktree has that moment's files, and the message as its draft", async (t) => {
    await choose('Take notes', 'Branch from here')
    await sheet.getByRole('radio', { name: /^A new worktree/ }).check()
    await button(sheet, 'Branch').tap()
    await phone.waitForURL(({ hash }) => !hash.includes(id))
    await gone(phone, 'Noted.')
    t.equal(await composer(phone).inputValue(), 'Take notes')
    const { cwd } = await server.session(phone.url().split('/').at(-1))
    t.same([read('cart.js', cwd), read('tax.js', cwd), read('cart.js')], ['one\n', false, 'mine\n'])
  })
})
