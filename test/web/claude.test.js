// One session of the real Claude Code, on a phone. Each test goes on from the one before.
import { copyFileSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import {
  button,
  composer,
  conversation,
  needsBrowser,
  openApp,
  PHONE,
  reads,
  say,
  shareBrowser,
} from '../support/browser.js'
import { claudeEnv } from '../support/claude.js'
import { tempFolder } from '../support/folders.js'
import { failure, hold, scriptedModel, tool } from '../support/scripted-model.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'

shareBrowser(t)

t.test('Claude Code in the app', needsBrowser, async (t) => {
  const [model, home, cwd] = [await scriptedModel(t), tempFolder(), tempFolder()]
  const env = {
    ...claudeEnv({ home, modelUrl: model.url }),
    CLAUDE_CODE_MAX_RETRIES: '1',
    CLAUDE_CODE_ENABLE_TODO_TOOLS: '1',
  }
  const server = await startServer(t, { home, env })
  const { id } = await server.createSession({ agent: 'claude', cwd })
  const page = await openApp(t, server, { ...PHONE, route: `/s/${id}` })
  const heard = () => model.requests.at(-1).said
  const written = (name) => readFileSync(join(cwd, name), 'utf8')
  const write = (name, content) => tool('Write', { file_path: join(cwd, name), content })
  const idle = () => button(page, 'Send').waitFor()

  /** Sends a message to which the model gives these replies, one after each tool result. */
  async function ask(text, ...replies) {
    await idle()
    for (const reply of replies) model.reply(...[reply].flat())
    await say(page, text)
  }

  async function choose(...labels) {
    await button(page, /Agent settings/).click()
    for (const label of labels) await page.getByRole('radio', { name: new RegExp(`^${label}`) }).check()
    await button(page, 'Close').click()
    await button(page, new RegExp(`Agent settings: ${labels.join('.*')}`)).waitFor()
  }

  await t.test('it asks with a diff, acts, and shows an image, its cost and its context use', async (t) => {
    copyFileSync(new URL('../../src/web/public/icon-192.png', import.meta.url), join(cwd, 'icon.png'))
    const read = tool('Read', { file_path: join(cwd, 'icon.png') })
    await ask('Write a file', ['I will write it.', write('a.txt', 'First line\n')], read, 'It is **written**.')
    await page.locator('.approval ins').getByText('First line').waitFor()
    t.notOk(existsSync(join(cwd, 'a.txt')))
    await button(page, 'Allow').click()
    await reads(page, 'It is written.')
    t.equal(written('a.txt'), 'First line\n')
    await idle()
    await button(page, /^2 steps/).click()
    const picture = conversation(page).locator('img')
    t.equal(await until(() => picture.evaluate((image) => image.naturalWidth)), 192)
    await page.getByText(/% context · <?\$/).waitFor()
  })

  await t.test('Always says what it grants, and is not asked again', async (t) => {
    const run = () => tool('Bash', { command: 'git init -q repo' })
    await ask('Twice', run(), run(), 'Ran twice.')
    await button(page, /^Always allow Bash\(git init.*\) until the agent restarts$/).click()
    await reads(page, 'Ran twice.')
    t.equal((await server.transcript(id)).filter(({ type }) => type === 'approval_request').length, 2)
  })

  await t.test('a question takes choices and free text', async (t) => {
    const options = ['Red', 'Blue'].map((label) => ({ label, description: 'A colour' }))
    const questions = [{ question: 'Which?', header: 'Colour', options, multiSelect: true }]
    await ask('Ask me', tool('AskUserQuestion', { questions }), 'Noted.')
    await page.getByRole('checkbox', { name: /^Blue/ }).check()
    await page.getByLabel('Your own answer').fill('Teal')
    await button(page, 'Answer').click()
    await reads(page, 'Noted.')
    t.match(heard(), '"Which?"="Blue, Teal"')
  })

  await t.test('mode and model switch, and a plan is sent back and then approved', async (t) => {
    await idle()
    await choose('Plan', 'Haiku')
    await ask('Plan it', tool('ExitPlanMode', {}), tool('ExitPlanMode', {}), write('b.txt', 'Unasked'), 'As planned.')
    await button(page, 'Keep planning').click()
    await page.getByLabel('What should change?').fill('Add tests')
    await button(page, 'Keep planning').click()
    await reads(page, 'Sent back')
    await button(page, 'Approve, and accept edits').click()
    await reads(page, 'As planned.')
    t.match(model.requests.at(-3).said, 'Add tests')
    t.match(model.requests.at(-1).model, /haiku/)
    t.equal(written('b.txt'), 'Unasked')
    await button(page, /Agent settings: Accept edits/).waitFor()
  })

  await t.test('its tasks add up to one to-do list', async (t) => {
    const add = (subject) => tool('TaskCreate', { subject, description: subject })
    const finish = tool('TaskUpdate', { taskId: '1', status: 'completed' })
    await ask('List it', add('Test'), add('Ship'), finish, 'One is left.')
    await reads(page, 'One is left.')
    await idle()
    await button(page, /^3 steps/)
      .last()
      .click()
    await reads(page, '1 of 2 done')
    t.strictSame(await page.locator('.todos li').allInnerTexts(), ['Test', 'Ship'])
    t.equal(await page.locator('.todos .completed').innerText(), 'Test')
  })

  await t.test('a retry and a limit are readable, and the next message works', async (t) => {
    const limited = failure(429, 'rate_limit_error', 'Slow down', { 'retry-after': '0' })
    await ask('Again', limited, limited)
    await reads(page, /answered 429.*Retrying/)
    await reads(page, /Slow down.*Wait for the limit/)
    await ask('And now', 'Back again.')
    await reads(page, 'Back again.')
    t.match(heard(), 'And now')
  })

  await t.test('its own slash commands complete and run', async (t) => {
    await idle()
    await composer(page).fill('/cont')
    await page.getByRole('option', { name: '/context' }).waitFor()
    await composer(page).fill('/comp')
    await page.getByRole('option', { name: '/compact' }).click()
    await button(page, 'Send').click()
    await reads(page, 'The context was compacted')
    await ask('/clear')
    await until(async () => (await server.transcript(id)).some(({ code }) => code === 'cleared'))
    await ask('Fresh', 'All new.')
    await reads(page, 'All new.')
    t.notMatch(JSON.stringify(model.requests.at(-1).messages), 'compacted')
  })

  await t.test('a subagent works on in the background, under its own line, and can be stopped', async (t) => {
    const pause = hold()
    model.replyTo('SUBTASK', 'Looking around', tool('Read', { file_path: join(cwd, 'a.txt') }))
    model.replyTo('First line', pause, 'Never said')
    await ask('Delegate', tool('Agent', { description: 'Survey', prompt: 'SUBTASK' }))
    await pause.reached
    await reads(page, /^1 task in the background$/)
    await button(page, /^Subagent Survey 1 step/).click()
    await page.locator('.nested').getByText('Looking around').waitFor()
    await button(page, 'Stop').click()
    await page.getByText('1 task in the background').waitFor({ state: 'detached' })
    t.notOk((await server.session(id)).background)
  })

  await t.test('the list of tasks opens in view, and stops a command', async (t) => {
    // Claude may be in a turn of its own about the last task, which must not take this reply.
    model.replyTo('SERVE', tool('Bash', { command: 'sleep 600', run_in_background: true }))
    await say(page, 'SERVE')
    await button(page, 'Latest').evaluateAll(([latest]) => latest?.click())
    await button(page, '1 task in the background').click()
    await page.waitForFunction(() => {
      const bottom = (selector) => document.querySelector(selector)?.getBoundingClientRect().bottom
      return bottom('.tasks li') <= bottom('.transcript')
    })
    await button(page, /^Stop ./).click()
    await page.getByText('1 task in the background').waitFor({ state: 'detached' })
    t.notOk((await server.session(id)).background)
  })
})
