// Long turns: folded pages and the outline on the wire, and how they read in the app.
import { join } from 'node:path'
import t from 'tap'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import {
  accessibilityFaults,
  button,
  conversation,
  go,
  needsBrowser,
  openApp,
  PHONE,
  reads,
  shareBrowser,
} from '../support/browser.js'
import { tempFolder } from '../support/folders.js'
import { reply, storeSession } from '../support/logs.js'
import { OPTIONS } from '../support/puppet.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const MINUTE = 60_000
const step = (id, result) => [
  { type: 'tool_call', id, name: 'Bash', input: { command: `make ${id}` } },
  { type: 'tool_result', id, name: 'Bash', output: 'compiling\n'.repeat(100), ...result },
]
const steps = (name, count) =>
  Array.from({ length: count }, (_, n) => [reply(`Narration ${name}-${n}`), ...step(`${name}-${n}`)]).flat()
const turn = (text, work, answer) => [
  { type: 'user_message', id: text.slice(0, 20), text, at: MINUTE },
  { type: 'turn_start' },
  ...work,
  reply(answer),
  { type: 'turn_end', reason: 'done', at: 19 * MINUTE },
]
const eventful = [
  ...steps('a', 100),
  ...step('broken', { isError: true }),
  { type: 'notice', level: 'error', code: 'x', text: 'The disk is full' },
  { type: 'user_message', id: 'steer', text: 'Mind the tests', steer: true },
  step('refused')[0],
  {
    type: 'approval_request',
    id: 'card',
    callId: 'refused',
    kind: 'tool',
    name: 'Bash',
    input: {},
    options: OPTIONS,
    stamp: { outcome: 'denied', ts: 1 },
  },
  { type: 'approval_resolved', id: 'card', outcome: 'denied', optionId: 'no', message: 'Not on main' },
  step('refused', { isError: true })[1],
  { type: 'tool_call', id: 'plan', name: 'ExitPlanMode', input: { plan: '# Split the cart' } },
  { type: 'tool_result', id: 'plan', name: 'ExitPlanMode', output: 'Approved' },
  ...steps('b', 97),
]

const data = join(tempFolder(), 'data')
const storage = openStorage(data, { mayMigrate: false })
const store = (events) => storeSession(storage, events, { cwd: tempFolder() })
const few = await store([
  ...turn(`Long prompt\n${'with detail\n'.repeat(60)}`, steps('c', 20), 'First answer'),
  ...turn('Fix the cart', eventful, 'The cart is fixed'),
])
const many = await store(
  Array.from({ length: 150 }, (_, n) =>
    turn(`Prompt ${n}`, steps(n, 3), `Answer ${n}\n\n${'More.\n\n'.repeat(n === 149 ? 120 : 8)}`),
  ).flat(),
)
storage.close()
const server = await startServer(t, { data })
shareBrowser(t)
const test = (name, run) => t.test(name, needsBrowser, run)

const topOf = async (page, text) =>
  Math.round((await conversation(page).getByText(text, { exact: true }).boundingBox()).y)
const inView = (page, text) =>
  until(async () => (await topOf(page, text)) > 40 && (await topOf(page, text)) < 760, `${text} to be in view`)
const rest = (page) =>
  page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))))

t.test('folded pages account for every step, in both directions, and the outline pages', async (t) => {
  const path = `/v1/sessions/${few.id}/transcript?folded=true`
  for (const [direction, bytes] of [
    ['before', 300],
    ['after', 300],
    ['before', 50_000],
  ]) {
    const total = { steps: 0, failed: 0, texts: 0 }
    for (let at = direction === 'after' ? 0 : 1e6, more = true; more;) {
      const page = await server.call('GET', `${path}&bytes=${bytes}&${direction}=${at}`)
      total.steps += page.skipped.steps.length + page.events.filter(({ type }) => type === 'tool_call').length
      total.failed += page.skipped.failed.length + page.events.filter(({ isError }) => isError).length
      total.texts += page.events.filter(({ text }) => /^(First answer|The cart is fixed)$/.test(text)).length
      at = page.events.at(direction === 'after' ? -1 : 0).pos
      more = page.more
    }
    t.same(total, { steps: 220, failed: 2, texts: 2 }, `${direction}, ${bytes} bytes`)
  }
  const outline = (id, query = '') => server.call('GET', `/v1/sessions/${id}/outline?${query}`)
  t.match(await outline(few.id), { prompts: [{ pos: 2, at: MINUTE }, { text: 'Fix the cart' }], more: false })
  const newest = await outline(many.id, 'limit=140')
  const earlier = await outline(many.id, `before=${newest.prompts[0].pos}`)
  t.same([newest.more, newest.prompts[0].text, earlier.more, earlier.prompts.length], [true, 'Prompt 10', false, 10])
})

test('a long turn folds to its prompt, one true line and its answer, and opens without a step missing', async (t) => {
  const page = await openApp(t, server, { ...PHONE, route: `/s/${few.id}` })
  const line = button(page, '200 steps · 18 min · 1 failed')
  await line.waitFor()
  for (const text of ['Fix the cart', 'The cart is fixed']) await inView(page, text)
  await reads(page, 'First answer')
  const text = await conversation(page).innerText()
  t.match(text, /disk is full[^]*Mind the tests[^]*Denied[^]*Not on main[^]*Split the cart/)
  t.notMatch(text, /Narration/)
  t.ok(
    await conversation(page).evaluate((all) => all.scrollHeight < 2 * all.clientHeight),
    'the long prompt is clipped',
  )
  t.same(await accessibilityFaults(page), [])

  await line.tap()
  const seen = new Set()
  await until(async () => {
    for (const each of await conversation(page)
      .getByText(/^Narration/)
      .allTextContents())
      seen.add(each)
    // A reader does not scroll past steps that are still on their way.
    await conversation(page).evaluate((scroller) => {
      const missing = scroller.querySelector('.missing-steps')?.getBoundingClientRect().top ?? Infinity
      scroller.scrollBy(0, Math.min(1500, missing - 300))
    })
    return seen.size === 197
  }, 'every step to have been shown')
})

test('the outline jumps without loading what lies between, and the place survives leaving and a reload', async (t) => {
  const page = await openApp(t, server, { ...PHONE, route: `/s/${many.id}` })
  await inView(page, 'Prompt 149')
  const loaded = []
  page.on(
    'response',
    (response) => response.url().includes('/transcript') && loaded.push(response.text().catch(() => '')),
  )
  await button(page, 'Outline').tap()
  await button(page, /^Prompt 20\b/).tap()
  await inView(page, 'Prompt 20')
  t.notMatch((await Promise.all(loaded)).join(), 'Prompt 65')

  await conversation(page).locator('.entry:has(.bubble:has-text("Prompt 20")) + .entry button').tap()
  await button(page, /make 20-1/).tap()
  await conversation(page).evaluate((scroller) => scroller.scrollBy(0, 150))
  await rest(page)
  const before = await topOf(page, 'Narration 20-2')
  const back = (how) =>
    until(async () => Math.abs((await topOf(page, 'Narration 20-2')) - before) <= 2, `the place after ${how}`)
  await go(page, '/')
  await conversation(page).waitFor({ state: 'detached' })
  await page.goBack()
  await back('Back')
  await page.reload()
  await back('a reload')

  // A finger is down while entries are added above.
  const scroller = conversation(page)
  await scroller.dispatchEvent('touchstart')
  for (const pixels of [40, -40])
    await scroller.evaluate((each, by) => each.scrollBy(0, by), pixels).then(() => rest(page))
  const scrollTop = await scroller.evaluate((each) => each.scrollTop)
  await page
    .locator('.entry')
    .first()
    .evaluate((entry) => (entry.style.paddingTop = '300px'))
  await rest(page)
  await back('growth above')
  t.equal(await scroller.evaluate((each) => each.scrollTop), scrollTop, 'nothing is written that would end a flick')
  await scroller.dispatchEvent('touchend')
  await until(() => page.locator('.entries').evaluate(({ offsetTop }) => offsetTop === 0))
  await back('the flick')
})

test('a running turn shows its latest steps, and a card keeps what was written and shows what was chosen', async (t) => {
  const { id, agent } = await server.working()
  await agent.say(...steps('r', 40))
  const page = await openApp(t, server, { ...PHONE, route: `/s/${id}` })
  await button(page, '40 steps').waitFor()
  t.equal(await button(page, /make r-/).count(), 5)

  const questions = [{ question: 'Name?', options: [{ label: 'Ann' }] }]
  await agent.ask('q', { kind: 'question', name: 'AskUserQuestion', input: { questions } })
  await page.getByLabel('Your own answer to: Name?').fill('Cy')
  await page.reload()
  await button(page, 'Allow').tap()
  t.same((await agent.next('answer')).answers, { 'Name?': 'Cy' })
  await agent.ask('rule', {
    options: [...OPTIONS, { id: 'always', label: 'Always allow ls:*', effect: 'allow_always' }],
  })
  await button(page, 'Always allow ls:*').tap()
  await page.locator('.replied', { hasText: 'Always allow ls:*' }).waitFor()

  await agent.text(`Start of it\n\n${'word '.repeat(60_000)}`)
  await agent.end()
  await button(page, /^40 steps/).waitFor()
  await button(page, /make r-39/).waitFor({ state: 'detached' })
  t.match(await page.locator('.replied').first().innerText(), /Name\?\s+Cy/)
  await button(page, /Load all/).tap()
  await button(page, 'Latest').waitFor()
  await until(
    () => conversation(page).evaluate((all) => all.scrollHeight - all.scrollTop > 10_000),
    'the rest to grow downwards',
  )
})
