import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import { button, conversation, go, needsBrowser, openApp, PHONE, reads, say, shareBrowser } from '../support/browser.js'
import { tempFolder } from '../support/folders.js'
import { reply, storeSession } from '../support/logs.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'
import { addServer, startMachine } from './machines.js'

const filler = (from, count) =>
  Array.from({ length: count }, (_, n) => reply(`Step ${from + n}. ${'Nothing happened here. '.repeat(12)}`))
const tool = (type, id, fields) => ({ type: `tool_${type}`, id, name: 'Bash', ...fields })

const data = join(tempFolder(), 'data')
const storage = openStorage(data, { mayMigrate: false })
await storage.keyValues('server').set('machine', 'desk')
const old = await storeSession(
  storage,
  [
    ...filler(0, 400),
    reply('Die **Dateigröße** stimmt nicht. <img src=x>'),
    tool('call', 'long', { input: { command: 'make # undefined symbol' } }),
    tool('result', 'long', { output: `${'compiling\n'.repeat(30_000)}undefined symbol: wombat\ndone` }),
    tool('call', 'task', { name: 'Task', input: { description: 'Look around' } }),
    tool('call', 'deep', { parent: 'task', input: { command: 'rg "useEffect(" src' } }),
    ...filler(400, 40).map((event) => ({ ...event, parent: 'task' })),
    ...filler(440, 1000),
  ],
  { title: 'An old story', machine: 'desk', cwd: tempFolder() },
)
storage.close()
const server = await startServer(t, { data, flags: { ringEvents: 100 } })
shareBrowser(t)

const field = (page) => page.getByRole('searchbox')

/** Waits until the marked text can really be seen, and resolves with it. */
async function spotlit(page) {
  const seen = await page.waitForFunction(() => {
    const [range] = CSS.highlights.get('found') ?? []
    const { left = -9, top = -9 } = range?.getClientRects()[0] ?? {}
    return (
      range?.startContainer.parentElement.contains(document.elementFromPoint(left + 3, top + 6)) &&
      range.cloneContents().textContent
    )
  })
  return seen.jsonValue()
}

t.test('a result opens the conversation at that place, however old or folded away', needsBrowser, async (t) => {
  const page = await openApp(t, server, PHONE)
  await page.getByRole('link', { name: 'Search' }).click()
  const places = {
    GROSSE: 'größe',
    'symbol: wombat': 'symbol: wombat',
    'useEffect(': 'useEffect(',
    'step 1439': 'Step 1439',
  }
  for (const [typed, text] of Object.entries(places)) {
    await field(page).fill(typed)
    await page.locator('mark', { hasText: text }).click()
    t.equal(await spotlit(page), text)
    await page.getByRole('link', { name: 'Back' }).click()
    t.equal(await field(page).inputValue(), typed)
  }
  await field(page).fill('<img')
  await page.getByRole('link', { name: /stimmt nicht. <img src=x>/ }).waitFor()
  await field(page).fill('no such thing')
  await page.getByText('Nothing found').waitFor()
})

t.test('from an old place, one can read on, go to the latest, and write', needsBrowser, async (t) => {
  const page = await openApp(t, server, { route: `/s/${old.id}?at=1102&text=Step` })
  t.equal(await spotlit(page), 'Step')
  const steps = async () =>
    (
      await conversation(page)
        .getByText(/^Step \d+/)
        .allTextContents()
    ).map((text) => parseInt(text.slice(5)))
  await until(async () => {
    await conversation(page).evaluate((scroller) => scroller.scrollBy(0, 3000))
    const shown = await steps()
    if (shown.some((step, index) => step !== shown[0] + index)) t.fail(`A gap in ${shown.join()}`)
    return shown.at(-1) > 1320
  }, 'the reader to pass the end of the first page')

  await go(page, `/s/${old.id}?at=12&text=Step+10`)
  await until(async () => (await spotlit(page)) === 'Step 10')
  await button(page, 'Latest').click()
  await reads(page, 'Step 1439')

  await go(page, `/s/${old.id}?at=13&text=Step+11`)
  await until(async () => (await spotlit(page)) === 'Step 11')
  await say(page, 'Carry on')
  await reads(page, 'Carry on')
  await until(async () => !(await steps()).includes(11), 'the old place to go')
})

t.test('a session shows a few of its results, and all of them on request', needsBrowser, async (t) => {
  const page = await openApp(t, server, { route: '/search?q=nothing+happened' })
  const results = page.locator('.result')
  await results.first().waitFor()
  t.equal(await results.count(), 3)
  await page.getByRole('link', { name: 'All results in this session' }).click()
  await results.nth(49).waitFor()
  await button(page, 'Show more').click()
  await results.nth(99).waitFor()
  t.match(await results.nth(99).textContent(), 'Step 1340.')
})

t.test('Back from a result keeps the scope, the pages and the place', needsBrowser, async (t) => {
  const page = await openApp(t, server, { route: `/s/${old.id}/search?q=nothing+happened`, ...PHONE })
  await button(page, 'Show more').click()
  const result = page.locator('.result').nth(70)
  await result.scrollIntoViewIfNeeded()
  const before = await result.boundingBox()
  await result.click()
  await spotlit(page)
  await page.getByRole('link', { name: 'Back' }).click()
  await page.getByRole('heading', { name: 'Search this session' }).waitFor()
  t.same(await result.boundingBox(), before)

  await field(page).fill('undefined symbol')
  await page.locator('.result', { hasText: 'Output' }).click()
  await spotlit(page)
  const inOutput = () => !![...CSS.highlights.get('found')][0].startContainer.parentElement.closest('.output')
  t.ok(await page.evaluate(inOutput), 'an Output result opens at the output, though the command has the text too')
})

t.test('search covers every server, names the machine, and says which is out of reach', needsBrowser, async (t) => {
  const laptop = await startMachine(t, 'laptop')
  const { agent, client } = await laptop.working()
  await agent.text('A wombat on the laptop', 'here')
  await client.sees({ id: 'here' })
  const page = await openApp(t, server)
  await addServer(page, laptop)
  await go(page, '/search?q=wombat')
  const from = (machine) => page.locator('.results', { hasText: `${machine} · ` })
  await from('desk').waitFor()
  await from('laptop').getByRole('link').click()
  t.equal(await spotlit(page), 'wombat')
  await reads(page, 'on the laptop')

  await laptop.kill()
  await page.goBack()
  await page.getByText(/^laptop could not be/).waitFor()
  await from('desk').waitFor()
  await laptop.start()
  await from('laptop').waitFor()
})

t.test('the session menu saves a whole export', needsBrowser, async (t) => {
  const page = await openApp(t, server, { route: `/s/${old.id}` })
  for (const [label, extension] of Object.entries({ Markdown: 'md', NDJSON: 'ndjson' })) {
    await button(page, 'Session menu').click()
    await button(page, 'Export').click()
    const [download] = await Promise.all([page.waitForEvent('download'), button(page, new RegExp(`^${label}`)).click()])
    t.equal(download.suggestedFilename(), `an-old-story-${old.id.slice(0, 8)}.${extension}`)
    t.match(readFileSync(await download.path(), 'utf8'), /Step 0\.[^]*symbol: wombat[^]*Step 1439\./)
  }
})
