// The app in Chromium at a phone's size, against real servers. The CPU is slowed 4x, except on the slow link.
import { setTimeout as sleep } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import { launchBrowser, openApp, PHONE } from '../test/support/browser.js'
import { startProxy } from '../test/support/proxy.js'
import { figure, interleaved, under, within } from './support/measure.js'
import { agentOf, code, longestTask, phonesFor, prose, stockedServer, TIMER, timeTo } from './support/phone.js'

const SLOWDOWN = 4
const ROUND_TRIP_MS = 600
const SMALL = { sessions: 100, turns: 20, devices: 10, folders: 200, characters: 20_000 }
const LARGE = { sessions: 10_000, turns: 2000, devices: 100, folders: 2000, characters: 200_000 }
const ANSWERABLE = '.approval .primary:enabled'

const openChat = (page, { id }) => timeTo(page, { route: `/s/${id}`, shows: '.entry .prose' })

async function scriptKb(page) {
  const urls = await page.evaluate(() => performance.getEntriesByType('resource').map(({ name }) => name))
  const scripts = await Promise.all(
    urls.filter((url) => url.endsWith('.js')).map(async (url) => (await fetch(url)).text()),
  )
  return scripts.reduce((sum, script) => sum + gzipSync(script).length, 0) / 1000
}

/** The medians of what `measure` gives at each size. */
const atBothSizes = (worlds, rounds, measure) =>
  interleaved(
    worlds.map((world) => () => world.phone((page, listMs) => measure(page, world, listMs))),
    { rounds },
  )

async function opening(worlds) {
  const { 0: small, 1: large } = await atBothSizes(worlds, 7, async (page, { server }, list) => ({
    list,
    chat: await openChat(page, server.chat),
  }))
  const row = (measure, key) =>
    within(measure, large[key] / small[key], 1.25, `${figure(large[key])} ms and ${figure(small[key])} ms`)
  return [
    under('Gzipped script before the first screen', await worlds[0].phone(scriptKb), 100, 'KB'),
    row('Opening the list of 10,000 sessions, against 100', 'list'),
    row('Opening a session of 2,000 turns, against 20', 'chat'),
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
  const launch = (hash) => async () => {
    proxy.restore()
    const installing = await openApp(null, server, { browser, url, ...PHONE, serviceWorkers: 'allow' })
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

    const tap = `painted('.at-home .answerable').then(() => document.querySelector('.session').click())`
    await page.addInitScript(`${TIMER}; ${tap}; window.answerable = painted('${ANSWERABLE}')`)
    await page.goto(`${url}/${hash}`)
    const ms = await page.evaluate(() => window.answerable)
    await page.locator(ANSWERABLE).click()
    await agent.next('answer')
    await context.close()
    return { ms }
  }
  const trials = { link: launch(`#/s/${server.chat.id}`), icon: launch('') }
  const { link, icon } = await interleaved(trials, { rounds: 3, warmUp: 0 }).finally(() => proxy.close())
  const measure = 'Launch to an answerable card at 400 kbit/s with a 600 ms round trip'
  return [
    under(`${measure}, from a notification`, link.ms / 1000, 3, 's'),
    under(`${measure}, from the icon and through the list`, icon.ms / 1000, 3, 's'),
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
      'The folder browser': { tap: '.choices button', shows: '.folder-list' },
      'Manage sessions': { route: '/manage', shows: '.size' },
      Devices: { route: '/settings/devices', shows: 'main li' },
      'A long reply': { route: routes.reply, shows: '.prose' },
      'A session with long output': { route: routes.output, shows: '.fold-line' },
      'That output': { tap: '.fold-line', shows: '.output' },
      'A card with a long diff': { route: routes.edit, shows: '.approval ins' },
    }
    const times = {}
    for (const [name, step] of Object.entries(steps)) {
      times[name] = await timeTo(page, step)
      await page.evaluate(() => new Promise(requestIdleCallback))
    }
    return times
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
    const rows = await opening(worlds)
    const agent = await agentOf(large.server, large.server.chat)
    rows.push(...(await launching(browser, large, agent)), ...(await smoothness(browser, large, agent)))
    return [...rows, ...(await screens(worlds))]
  } finally {
    await browser.close()
    await Promise.all(worlds.map(({ server }) => server.end()))
  }
}
