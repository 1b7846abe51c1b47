// Working past a usage limit with the real Claude Code, on a phone. Each test goes on from the one before.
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
  say,
  shareBrowser,
} from '../support/browser.js'
import { claudeEnv } from '../support/claude.js'
import { tempFolder } from '../support/folders.js'
import { failure, hold, scriptedModel, text, tool, withHeaders } from '../support/scripted-model.js'
import { holdfast, startServer } from '../support/server.js'
import { until } from '../support/wait.js'

shareBrowser(t)

const TOKYO = { timezoneId: 'Asia/Tokyo', locale: 'en-GB' }
const DAY = 86_400
/** 15:00 in Tokyo, in two days. */
const RESET = (Math.floor(Date.now() / 1000 / DAY) + 2) * DAY + 6 * 3600

const limit = (status, used) =>
  Object.fromEntries(
    Object.entries({
      status,
      reset: RESET,
      'representative-claim': 'five_hour',
      '5h-utilization': used,
      '5h-reset': RESET,
    }).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]),
  )

t.test('past a limit', needsBrowser, async (t) => {
  const [model, home] = [await scriptedModel(t), tempFolder()]
  const env = {
    ...claudeEnv({ home, modelUrl: model.url }),
    ANTHROPIC_API_KEY: '',
    CLAUDE_CODE_OAUTH_TOKEN: 'test-token',
  }
  const server = await startServer(t, { home, env })
  const { id } = await server.createSession({ agent: 'claude' })
  const page = await openApp(t, server, { ...PHONE, ...TOKYO, route: `/s/${id}` })
  const logged = async (type) => (await server.transcript(id)).filter((event) => event.type === type)
  const inBox = (words) => until(async () => (await composer(page).inputValue()) === words, `"${words}" in the box`)

  await t.test('it shows how near the limit is, and Up brings back the last message', async () => {
    model.reply(withHeaders(text('Hello.'), limit('allowed', 0.42)))
    await say(page, 'Say hello')
    await page.getByText(/5-hour limit · 42% used · resets at 15:00 on/).waitFor()
    await button(page, 'Send').waitFor()
    await composer(page).press('ArrowUp')
    await inBox('Say hello')
  })

  await t.test('a failed turn can go on when the limit resets, or be retried with its files', async (t) => {
    model.reply(failure(429, 'rate_limit_error', 'Limit reached', limit('rejected', 1)))
    await page
      .locator('input[type=file]')
      .setInputFiles({ name: 'a.txt', mimeType: 'text/plain', buffer: Buffer.from('a') })
    await button(page, 'Remove a.txt').waitFor()
    await say(page, 'Read this')
    await button(page, /^Continue at 15:00 on/).waitFor()
    t.equal((await server.session(id)).nextSendAt, undefined, 'it is off unless chosen')
    t.same(await accessibilityFaults(page), [])
    await button(page, /^Continue at/).click()
    await reads(page, /Sends at 15:00 on/)
    t.equal((await server.session(id)).nextSendAt, RESET * 1000)

    model.reply(withHeaders(text('Read it.'), limit('allowed', 0.01)))
    await button(page, 'Retry').click()
    await reads(page, 'Read it.')
    t.match((await logged('user_message')).at(-1), { text: 'Read this', attachments: [{ name: 'a.txt' }] })
    t.equal((await server.session(id)).nextSendAt, undefined, 'there is no more need to continue')
    await button(page, 'Send').waitFor()
  })

  await t.test('a 429 that names no limit is not called one', async (t) => {
    model.reply(failure(429, 'rate_limit_error', 'Busy'))
    await say(page, 'Again')
    await button(page, 'Retry').waitFor()
    t.equal((await logged('notice')).filter(({ code }) => code === 'usage_limit').length, 1)
    t.equal(await button(page, /^Continue/).count(), 0)
  })

  await t.test('a message for later can be edited, and Cancel gives its text back', async (t) => {
    await composer(page).fill('Tidy up')
    await button(page, 'Send later').click()
    await page.getByLabel('Another time').fill('2999-01-01T09:00')
    t.same(await accessibilityFaults(page), [])
    await button(page, 'Schedule').click()
    await button(page, 'Edit').click()
    await page.getByLabel('Queued text').fill('Tidy up the tests')
    await button(page, 'Save').click()
    await until(async () => (await logged('message_queued')).at(-1).text === 'Tidy up the tests')
    t.equal((await server.session(id)).nextSendAt, Date.parse('2999-01-01T00:00Z'))
    await page.locator('.message.waiting:not(.pending)', { hasText: 'the tests' }).waitFor()
    await button(page, 'Cancel').click()
    await inBox('Tidy up the tests')
  })

  await t.test('an edit of a message that starts meanwhile is kept, and not sent', async (t) => {
    const pause = hold()
    model.reply(text('One ', pause, 'moment.'))
    await say(page, 'Work')
    await pause.reached
    await say(page, 'Next')
    await button(page, 'Edit').click()
    await page.getByLabel('Queued text').fill('Next, but better')
    pause.release()
    await button(page, 'Move to the message box').click()
    await inBox('Next, but better')
    await until(async () => !(await server.session(id)).running)
    t.equal((await logged('user_message')).at(-1).text, 'Next')
  })

  await t.test('the costs screen has what Claude Code reported', async (t) => {
    const { usage } = await server.session(id)
    await go(page, '/costs')
    await page
      .locator('.cost-total')
      .getByText(`$${usage.costUsd.toFixed(2)}`)
      .waitFor()
    t.same(await accessibilityFaults(page), [])
  })

  await t.test('`holdfast stop` ends a turn once, after the last that the agent says', async (t) => {
    model.reply(tool('Bash', { command: 'sleep 60' }))
    await server.command(id, { type: 'send', id: 'sleep', text: 'Sleep' })
    const [{ pos }] = await until(async () => ((calls) => calls.length > 0 && calls)(await logged('tool_call')))
    await holdfast(['stop', '--data', server.data])
    await server.exited
    await server.start()
    const after = (await server.transcript(id)).filter((event) => event.pos > pos)
    t.same(
      after.map(({ type }) => type),
      ['tool_result', 'turn_end'],
    )
  })
})
