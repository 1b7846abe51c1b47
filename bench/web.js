// The app in Chromium at a phone's size, against real servers. The CPU is slowed 4x, except on the slow link.
import { setTimeout as sleep } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import { launchBrowser, openApp, PHONE } from '../test/support/browser.js'
import { startProxy } from '../test/support/proxy.js'
import { figure, interleaved, under, within } from './support/measure.js'
import { agentOf, code, longestTask, phonesFor, prose, stockedServer, TIMER, timeTo } from './support/phone.js'

const SLOWDOWN = 4
const ROUND_TRIP_MS = 600
const SMALL = { sessions: 100, turns: 20, steps: 200, devices: 10, folders: 200, characters: 20_000 }
const LARGE = { sessions: 10_000, turns: 2000, steps: 2000, devices: 100, folders: 2000, characters: 200_000 }
const ANSWERABLE = '.approval .primary:enabled'

const openChat = (page, { id }) => timeTo(page, { route: `/s/${id}`, shows: '.entry .prose' })

/** Of the scripts that the page asked for in its first `ms`. */
async function scriptKb(page, ms) {
  const asked = await page.evaluate(() => performance.getEntriesByType('resource').map((entry) => entry.toJSON()))
  const urls = new Set(
    asked.filter(({ name, startTime }) => name.endsWith('.js') && startTime < ms).map(({ name }) => name),
  )
  const scripts = await Promise.all([...urls].map(async (url) => (await fetch(url)).text()))
  return scripts.reduce((sum, script) => sum + gzipSync(script).length, 0) / 1000
}

/** The medians of what `measure` gives at each size. */
const atBothSizes = (worlds, rounds, measure) =>
  interleaved(
    worlds.map((world) => () => world.phone((page, listMs) => measure(page, world, listMs))),
    { rounds },
  )

const compared = (measure, ms, usualMs, target = 1.25) =>
  within(measure, ms / usualMs, target, `${figure(ms)} ms and ${figure(usualMs)} ms`)

/** Takes the steps in turn, each once the page is at rest. */
async function timeEach(page, steps) {
  const times = {}
  for (const [name, step] of Object.entries(steps)) {
    times[name] = await timeTo(page, step)
    await page.evaluate(() => new Promise(requestIdleCallback))
  }
  return times
}

async function opening(worlds) {
  const { 0: small, 1: large } = await atBothSizes(worlds, 7, async (page, { server }, list) => ({
    list,
    chat: await openChat(page, server.chat),
  }))
  const [{ phone, server }] = worlds
  const withChat = await phone((page) => openChat(page, server.chat).then(() => scriptKb(page, Infinity)))
  return [
    under('Gzipped script before the first screen', await phone(scriptKb), 100, 'KB'),
    { measure: 'Gzipped script once a conversation is open too', value: `${figure(withChat)} KB` },
    compared('Opening the list of 10,000 sessions, against 100', large.list, small.list),
    compared('Opening a session of 2,000 turns, against 20', large.chat, small.chat),
  ]
}

async function reading(worlds) {
  const { 0: small, 1: large } = await atBothSizes(worlds, 3, async (page, { server }) => {
    const times = await timeEach(page, {
      chat: { route: `/s/${server.chat.id}`, shows: '.entry .prose' },
      outline: { tap: '[aria-label="Outline"]', shows: '.outline' },
      // The oldest prompt that it lists.
      jump: { tap: '.outline button', shows: '.conversation:has(.jump) .message' },
      list: { route: '/', shows: '.at-home' },
    })
    const prompt = `[data-pos="${server.longTurn.promptPos}"]`
    return {
      ...times,
      ...(await timeEach(page, {
        open: { route: `/s/${server.longTurn.id}`, shows: `${prompt} ~ .entry .prose` },
        unfold: { tap: '.turn-steps .fold-line', shows: `${prompt} + .entry + .entry .fold` },
      })),
    }
  })
  return [
    compared('The prompt and answer of a last turn of 2,000 steps, against 200', large.open, small.open),
    compared('Unfolding that turn', large.unfold, small.unfold),
    compared('The outline of 2,000 turns, against 20', large.outline, small.outline),
    compared('Jumping to the oldest prompt in it', large.jump, small.jump),
  ]
}

/** 12 KB of Markdown with code, at about 1,000 characters a second. */
async function stream(agent) {
  const text = prose(12_000)
  for (const piece of text.match(/[^]{1,20}/gu)) {
    await agent.delta('streamed', piece)
    await sleep(20)
  }
  await agent.text(text, 'streamed')
  await sleep(1000)
}

/** 40,000 px back through history, which takes several pages from the server. */
const scrollBack = (page) =>
  page.evaluate(async () => {
    const scroller = document.querySelector('.transcript')
    for (let scrolled = 0; scrolled < 40_000; await new Promise(requestAnimationFrame)) {
      scrolled += Math.min(80, scroller.scrollTop)
      scroller.scrollBy(0, -80)
    }
  })

async function smoothness(browser, { server, phone }, agent) {
  const row = (activity, work) =>
    phone(async (page) => {
      await openChat(page, server.chat)
      await sleep(2000)
      const { cpu, clock } = await longestTask(browser, page, () => work(page))
      return under(`Longest main-thread task while ${activity}`, clock, 50, 'ms', `${figure(cpu)} ms on the CPU`)
    })
  return [await row('history scrolls', scrollBack), await row('text streams', () => stream(agent))]
}

/** The app is installed and closed, and has never had this session open. The list has not shown it waiting. */
async function launching(browser, { server }, agent) {
  const proxy = await startProxy(null, server.url)
  const url = proxy.url.replace('127.0.0.1', 'laptop.localhost')
  let cards = 0
  const launch =
    ({ hash = '', tap, locale }) =>
    async () => {
      proxy.restore()
      const installing = await openApp(null, server, { browser, url, ...PHONE, locale, serviceWorkers: 'allow' })
      const context = installing.context()
      await installing.evaluate(() => navigator.serviceWorker.ready)
      await sleep(1500)
      const page = await context.newPage()
      await installing.close()
      const devtools = await context.newCDPSession(page)
      await devtools.send('ServiceWorker.enable')
      await devtools.send('ServiceWorker.stopAllWorkers')
      await agent.ask(`card-${++cards}`)
      proxy.cut()
      proxy.throttle(400_000 / 8)
      proxy.latency(ROUND_TRIP_MS / 2)
      proxy.handshake(ROUND_TRIP_MS)

      const tapping = tap
        ? `painted('.answerable').then(() => document.querySelector('.answerable ${tap}').click())`
        : ''
      await page.addInitScript(`${TIMER}; ${tapping}; window.answerable = painted('${ANSWERABLE}')`)
      await page.goto(`${url}/${hash}`)
      const ms = await page.evaluate(() => window.answerable)
      await page.locator(ANSWERABLE).click()
      await agent.next('answer')
      await context.close()
      return { ms }
    }
  const [byLink, byIcon] = [{ hash: `#/s/${server.chat.id}` }, { tap: '.answer' }]
  const trials = {
    link: launch(byLink),
    icon: launch(byIcon),
    session: launch({ tap: '.session' }),
    germanLink: launch({ ...byLink, locale: 'de-DE' }),
    germanIcon: launch({ ...byIcon, locale: 'de-DE' }),
  }
  const { link, icon, session, germanLink, germanIcon } = await interleaved(trials, { rounds: 3, warmUp: 0 }).finally(
    () => proxy.close(),
  )
  const measure = 'Launch to an answerable card at 400 kbit/s with a 600 ms round trip'
  return [
    under(`${measure}, from a notification`, link.ms / 1000, 3, 's'),
    under(`${measure}, from the icon, in the list`, icon.ms / 1000, 1.5, 's'),
    under(`${measure}, from the icon, in its session`, session.ms / 1000, 3, 's'),
    compared('The same in German, against English, from a notification', germanLink.ms, link.ms, 1.05),
    compared('The same from the icon, in the list', germanIcon.ms, icon.ms, 1.05),
  ]
}

/** Sessions whose newest entry is large. */
async function bulkySessions({ server, characters }) {
  const [reply, output, edit] = [await server.working(), await server.working(), await server.working()]
  const text = code(characters)
  await reply.agent.text(prose(characters))
  await output.agent.say(
    { type: 'tool_call', id: 'call', name: 'Bash', input: { command: 'cat *' } },
    { type: 'tool_result', id: 'call', name: 'Bash', output: text },
  )
  const input = { file_path: 'a.js', old_string: text, new_string: text.replaceAll('const', 'let') }
  await edit.agent.ask('card', { name: 'Edit', input })
  // The folder browser starts at the folder that was used last.
  await server.createSession({ cwd: server.home })
  return { reply: `/s/${reply.id}`, output: `/s/${output.id}`, edit: `/s/${edit.id}` }
}

async function screens(worlds) {
  for (const world of worlds) world.routes = await bulkySessions(world)
  const { 0: small, 1: large } = await atBothSizes(worlds, 3, async (page, { routes }) => {
    const steps = {
      'New session': { route: '/new', shows: '.task-chips .picker' },
      'The recent folders': { tap: '.task-chips > button:first-of-type', shows: '.sheet .group .row' },
      'The folder browser': { tap: '.sheet .group + .group .row:first-child', shows: '.folder-list' },
      'Manage sessions': { route: '/manage', shows: '.size' },
      Devices: { route: '/settings/devices', shows: 'main li' },
      'A long reply': { route: routes.reply, shows: '.prose' },
      'A session with long output': { route: routes.output, shows: '.fold-line' },
      'That output': { tap: '.fold-line', shows: '.output' },
      'A card with a long diff': { route: routes.edit, shows: '.approval ins' },
    }
    return timeEach(page, steps)
  })
  return Object.keys(small).map((name) => ({
    measure: `${name}, at the usual size and at ten times it or more`,
    value: `${figure(small[name])} ms and ${figure(large[name])} ms`,
  }))
}

export default async function measureWeb() {
  const browser = await launchBrowser()
  const worlds = []
  try {
    for (const size of [SMALL, LARGE]) {
      const server = await stockedServer(size)
      worlds.push({ ...size, server, phone: await phonesFor(browser, server, SLOWDOWN) })
    }
    const large = worlds[1]
    const rows = [...(await opening(worlds)), ...(await reading(worlds))]
    const agent = await agentOf(large.server, large.server.chat)
    rows.push(...(await launching(browser, large, agent)), ...(await smoothness(browser, large, agent)))
    return [...rows, ...(await screens(worlds))]
  } finally {
    await browser.close()
    await Promise.all(worlds.map(({ server }) => server.end()))
  }
}
