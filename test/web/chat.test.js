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
  stored,
} from '../support/browser.js'
import { startProxy } from '../support/proxy.js'
import { OPTIONS } from '../support/puppet.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'
import { longSession } from './history.js'

shareBrowser(t)
const server = await startServer(t)
const test = (name, run) => t.test(name, needsBrowser, run)

/** A session in mid-turn, open in the app. */
async function open(t, options) {
  const working = await server.working()
  const page = await openApp(t, server, { route: `/s/${working.id}`, ...options })
  await reads(page, 'Working')
  return { ...working, page }
}

const textOf = (page) => conversation(page).innerText()
const card = (page) => page.locator('.approval')

test('two browsers stay identical through cuts, reloads and a server restart', async (t) => {
  const proxy = await startProxy(t, server.url)
  const { id, agent, page: steady } = await open(t)
  const shaken = await openApp(t, server, { url: proxy.url, route: `/s/${id}` })
  const troubles = [
    async () => proxy.cut(),
    () => shaken.reload(),
    () => server.restart('SIGKILL'),
    async () => proxy.cutAfter(700),
  ]

  for (const [index, trouble] of troubles.entries()) {
    await agent.delta(`block-${index}`, `Part **${index}`)
    await reads(shaken, `Part **${index}`)
    await trouble()
    await agent.delta(`block-${index}`, '** goes on')
    await say(shaken, `Steer ${index}`, 'Steer')
    await agent.text(`Part **${index}** goes on`, `block-${index}`)
    await agent.take()
  }
  await agent.text('The end')
  await agent.end()

  const parts = troubles.map((_, index) => `Part ${index} goes on You: Steer ${index} Steered`)
  for (const page of [steady, shaken]) {
    await reads(page, 'The end')
    await page.locator('.activity').waitFor({ state: 'detached' })
    t.equal(
      (await textOf(page))
        .replace(/\s+\d+:\d\d\s[AP]M/g, '')
        .replace(/\s+/g, ' ')
        .trim(),
      `You: go ${parts.join(' ')} The end`,
    )
  }
})

test('switching sessions mid-stream leaks neither text nor the draft', async (t) => {
  const { id, agent, page } = await open(t)
  const other = await server.working()
  await agent.delta('a', 'Apples ')
  await reads(page, 'Apples')
  await composer(page).fill('About apples')

  await go(page, `/s/${other.id}`)
  await agent.delta('a', 'and more apples')
  await other.agent.delta('a', 'Pears')
  await reads(page, 'Pears')
  t.notMatch(await textOf(page), /apples/i)
  t.equal(await composer(page).inputValue(), '')

  await go(page, `/s/${id}`)
  await reads(page, 'Apples and more apples')
  t.notMatch(await textOf(page), /Pears/)
  t.equal(await composer(page).inputValue(), 'About apples')
})

test('Markdown that streams in pieces ends as it does when read whole', async (t) => {
  const { agent, page } = await open(t)
  const source =
    '[ref]: https://example.com/a\n\nOne\n\nTitle\n===\n\n1. a\n\n2. b\n   - c\n\n   more\n\n```\nx\n\ny\n```\n| a | b |\n|---|--:|\n| 1 | 2 |\n\n> q\nlazy\n\nSee [ref] &amp; &rarr; &notable; &semi; *so on*. Done'
  const html = () => page.locator('.prose').innerHTML()
  for (const piece of source.match(/[^]{1,5}/g)) {
    await agent.delta('a', piece)
    await page.evaluate(() => new Promise(requestAnimationFrame))
  }
  await reads(page, 'Done')
  const streamed = await html()
  await page.reload()
  await reads(page, 'Done')
  t.equal(streamed, await html())
  t.match(streamed, '&amp; → &amp;notable; ; <em>', 'only whole character references are decoded')
  t.match(streamed, /<h2 dir="auto">Title<\/h2><ol.*<table>.*href="https:\/\/example.com\/a"/s)
})

test('a card closes only on the word of the server, and the agent gets one answer', async (t) => {
  const proxy = await startProxy(t, server.url)
  const { id, agent, page: cutOff } = await open(t, { url: proxy.url })
  const other = await openApp(t, server, { route: `/s/${id}` })
  await agent.ask('card')
  await button(card(cutOff), 'Allow').waitFor()

  proxy.silence('up')
  await button(cutOff, 'Allow').click()
  await reads(cutOff, 'Sending your answer')
  t.equal(await card(cutOff).count(), 1)

  await button(other, 'Deny').click()
  await other.getByLabel('Tell the agent why').fill('Not on main')
  await button(other, 'Deny').click()
  t.match(await agent.next('answer'), { approvalId: 'card', optionId: 'no', message: 'Not on main' })
  proxy.cut()
  await say(cutOff, 'After the answer', 'Steer')
  await agent.take()
  for (const page of [cutOff, other]) await reads(page, /Denied by Chrome/)
  t.equal(await card(cutOff).count(), 0)
  t.equal(agent.commands.filter(({ type }) => type === 'answer').length, 1)
})

test('a card shows all that it asks for, and a shortened one cannot be allowed unread', async (t) => {
  const { agent, page } = await open(t)
  await agent.ask('short', { input: { command: 'ls \u202e\r rm', dangerouslyDisableSandbox: true } })
  await reads(page, 'ls ‹U+202E›␍ rm')
  t.match(await card(page).innerText(), /Dangerously disable sandbox\s+Yes/)
  await button(page, 'Allow').click()
  await reads(page, 'Allowed by')

  await agent.ask('long', { input: { command: `echo ${'word '.repeat(60_000)}; the-hidden-end` } })
  await button(page, /Load all/).waitFor()
  t.ok(await button(page, 'Allow').isDisabled())
  await button(page, /Load all/).click()
  await card(page).getByText('the-hidden-end').waitFor()
  t.ok(await button(page, 'Allow').isEnabled())
})

test('questions take one choice, several, or free text', async (t) => {
  const { agent, page } = await open(t, PHONE)
  const options = (...labels) => labels.map((label) => ({ label }))
  const questions = [
    { question: 'Colour?', options: options('Red', 'Blue') },
    { question: 'Sizes?', options: options('Small', 'Medium', 'Large'), multiSelect: true },
    { question: 'Name?', options: options('Ann', 'Bo') },
  ]
  await agent.ask('q', {
    kind: 'question',
    name: 'AskUserQuestion',
    input: { questions },
    options: [{ ...OPTIONS[0], label: 'Answer' }, OPTIONS[1]],
  })
  for (const label of ['Red', 'Blue', 'Small', 'Large']) await page.getByLabel(label).check()
  await page.getByLabel('Your own answer to: Sizes?').fill('Huge')
  t.ok(await button(page, 'Answer').isDisabled(), 'one is unanswered')
  await page.getByLabel('Ann').check()
  await page.getByLabel('Your own answer to: Name?').fill('Cy')
  await button(page, 'Answer').click()
  t.strictSame((await agent.next('answer')).answers, {
    'Colour?': 'Blue',
    'Sizes?': ['Small', 'Large', 'Huge'],
    'Name?': 'Cy',
  })
})

test('the reading position stays through older pages, streaming and a reconnect', async (t) => {
  const proxy = await startProxy(t, server.url)
  const { id, agent } = await longSession(server, 60)
  const page = await openApp(t, server, { url: proxy.url, route: `/s/${id}`, viewport: PHONE.viewport })
  await reads(page, 'Reply 60.')
  const omitted = page.getByText('Older messages omitted')
  const scrollUntil = (top, locator) =>
    until(async () => {
      await conversation(page).evaluate((scroller, to) => scroller.scrollTo(0, to), top)
      return locator.count()
    })

  let release
  const held = new Promise((resolve) => (release = resolve))
  await page.route('**/transcript?*', (route) => held.then(() => route.continue()))
  await scrollUntil(0, omitted)
  await conversation(page).evaluate((scroller) => scroller.scrollTo(0, 120))
  const oldest = await page.locator('.bubble').nth(1).innerText()
  const position = async () => {
    await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))))
    return Math.round((await page.getByText(oldest, { exact: true }).boundingBox()).y)
  }
  const before = await position()
  const stays = async (when) => t.ok(Math.abs((await position()) - before) <= 2, when)

  release()
  await until(() => conversation(page).evaluate(({ scrollTop }) => scrollTop > 1400))
  await stays('after older messages load')
  await agent.delta('new', 'Streaming\n\n'.repeat(30))
  await page.getByText('Streaming').first().waitFor({ state: 'attached' })
  await stays('while text streams')
  proxy.cut()
  await agent.ask('card')
  await button(page, 'Needs your answer').waitFor()
  await stays('after a reconnect')

  await scrollUntil(0, page.getByText('Message 1', { exact: true }))
  await omitted.waitFor({ state: 'detached' })
  t.ok((await page.locator('.entry').count()) < 150, 'only what is near is rendered')

  await button(page, 'Needs your answer').click()
  await button(page, 'Needs your answer').waitFor({ state: 'detached' })
  await agent.text('Followed\n\n'.repeat(40))
  await reads(page, 'Followed')
  await until(() => conversation(page).evaluate((each) => each.scrollHeight - each.scrollTop - each.clientHeight < 2))
  t.pass('back at the end, it follows again')
})

test('markup, script links, remote images and escapes stay text', async (t) => {
  const { id, agent, page } = await open(t)
  const requested = []
  page.on('request', (request) => request.url().startsWith(server.url) || requested.push(request.url()))
  const html = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'
  const svg = '<svg xmlns="http://www.w3.org/2000/svg"><script>window.ran=1</script></svg>'
  const files = [
    { mime: 'image/svg+xml', name: 'a.svg', base64: btoa(svg) },
    { mime: 'text/html', name: 'a.html', base64: btoa(html) },
  ]
  await server.command(id, { type: 'configure', id: 'title', title: html })
  await agent.say(
    { type: 'tool_call', id: 'c', name: html, input: { [html]: { nested: [html] } } },
    { type: 'tool_result', id: 'c', name: html, output: `\x1b[31mred\x1b[0m \x1b]8;;x\x07${html}`, files },
    { type: 'notice', level: 'error', code: 'x', text: html },
    { type: 'assistant_text', id: 'deep', text: `${'>'.repeat(3000)} a\n\n${'*'.repeat(3000)}b${'*'.repeat(3000)}` },
  )
  await agent.text(
    `${html} [a](javascript:window.ran=1) [b](tel:1) [c](/v1/server) ![d](http://pixel.test/d.png) [e](mailto:a@example.com) Last`,
  )
  await reads(page, 'Last')
  await page.locator('.fold-line').click()
  await reads(page, 'red ␛]8;;x␇<img')

  t.notMatch(await textOf(page), /"nested"/, 'no raw JSON')
  t.equal(await page.locator('main').locator('img, script, iframe').count(), 0)
  t.strictSame(
    await conversation(page)
      .locator('a')
      .evaluateAll((links) => links.map(({ href }) => href)),
    ['http://pixel.test/d.png', 'mailto:a@example.com'],
  )
  t.strictSame(requested, [])
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, /a\.svg/).click()])
  t.equal(download.suggestedFilename(), 'a.svg')
  t.equal(await page.evaluate(() => window.ran), undefined)
})

test('Enter sends, unless it confirms an input method', async (t) => {
  const { client, page } = await open(t)
  await composer(page).fill('にほん')
  await composer(page).dispatchEvent('keydown', { key: 'Enter', isComposing: true })
  await composer(page).dispatchEvent('keydown', { key: 'Enter', keyCode: 229 })
  await composer(page).press('Shift+Enter')
  await page.keyboard.insertText('日本')
  await composer(page).press('Enter')
  t.equal((await client.sees({ type: 'message_queued' })).text, 'にほん\n日本')
})

test('queued messages can be cancelled, and wait after Stop until resumed', async (t) => {
  const { agent, page } = await open(t, PHONE)
  await say(page, 'First')
  await say(page, 'Second')
  await until(async () => (await button(page, 'Cancel').count()) === 2)
  await button(page, 'Cancel').first().click()
  await conversation(page).getByText('First').waitFor({ state: 'detached' })
  await button(page, 'Stop').click()
  await reads(page, 'Stopping')
  await agent.next('interrupt')
  await agent.end('interrupted')
  await reads(page, 'Stopped')
  await button(page, 'Resume').click()
  t.equal((await agent.take()).text, 'Second')
})

test('a draft survives a reload, and its photo is shrunk before it is sent', async (t) => {
  const { client, agent, page } = await open(t)
  await composer(page).fill('Look at this')
  await composer(page).evaluate(async (field) => {
    const canvas = new OffscreenCanvas(3136, 2000)
    canvas.getContext('2d').fillRect(0, 0, 100, 100)
    const clipboardData = new DataTransfer()
    clipboardData.items.add(new File([await canvas.convertToBlob()], 'photo.png', { type: 'image/png' }))
    field.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }))
  })
  await button(page, 'Remove photo.jpg').waitFor()
  await page
    .locator('[type=file]')
    .setInputFiles({ name: 'notes.txt', mimeType: 'text/plain', buffer: Buffer.from('Hi') })
  await button(page, 'Remove notes.txt').waitFor()
  await stored(page)

  await page.reload()
  await button(page, 'Remove notes.txt').waitFor()
  await button(page, 'Steer').click()
  await agent.take()
  t.match(await client.sees({ type: 'user_message', text: 'Look at this' }), {
    attachments: [
      { name: 'photo.jpg', mime: 'image/jpeg' },
      { name: 'notes.txt', bytes: 2 },
    ],
  })
  await reads(page, 'Steered')
  t.equal(
    await until(() =>
      conversation(page)
        .getByAltText('photo.jpg')
        .evaluate((image) => image.naturalWidth),
    ),
    1568,
  )
})

test('a mode that is chosen never jumps back while the server confirms it', async (t) => {
  const { page } = await open(t)
  await button(page, /^Agent settings/).click()
  const jumped = await page.getByRole('radio', { name: 'Plan' }).evaluate(async (radio) => {
    radio.click()
    while (radio.checked && !document.querySelector('.chip[aria-label$=Plan]')) await scheduler.postTask(() => {})
    return !radio.checked
  })
  t.notOk(jumped)
})
