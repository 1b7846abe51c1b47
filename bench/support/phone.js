// A server full of real text, and the means to time the app on it.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { createToken } from '#plugins/access/tokens.js'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import { newDevice, openApp, PHONE } from '../../test/support/browser.js'
import { tempFolder } from '../../test/support/folders.js'
import { storeSession } from '../../test/support/logs.js'
import { startServer } from '../../test/support/server.js'
import { Content } from './content.js'
import { session, stream } from './corpus.js'

const eventsOf = (turns, seed) => Content.of(session(turns, seed)).items

/** So many characters of Markdown, or of code. */
export const prose = (length) => textOf(length, ({ kind, text }) => kind === 'assistant_text' && text)
export const code = (length) => textOf(length, ({ output }) => output)
const textOf = (length, pick) =>
  stream(length)
    .map((event) => pick(event) || '')
    .join('')
    .slice(0, length)
    .toWellFormed()

/** Three turns, and then one of so many steps. Its prompt and its answer are always the same. */
function endingInLongTurn(steps) {
  const [prompt, ...rest] = eventsOf(1, 1)
  const work = eventsOf(Math.ceil(steps / 3), 3).filter(({ type }) => type !== 'user_message' && type !== 'turn_end')
  const last = work.filter(({ type }) => type === 'tool_result')[steps - 1]
  return [...eventsOf(3, 4), prompt, ...work.slice(0, work.indexOf(last) + 1), ...rest.slice(-2)]
}

/** Its `chat` has so many turns, of which the last twenty are always the same. Its `longTurn` has so many steps. */
export async function stockedServer({ sessions, turns, steps, devices, folders }) {
  const [data, home, machine] = [join(tempFolder(), 'data'), tempFolder(), 'laptop']
  const storage = openStorage(data, { mayMigrate: true })
  await storage.keyValues('server').set('machine', machine)
  const lines = prose(100_000).replace(/\s+/g, ' ')
  const line = (index, length) => lines.slice((index * 997) % 90_000).slice(0, length)
  await Promise.all(
    Array.from({ length: sessions - 2 }, (_, index) =>
      storeSession(storage, [], {
        machine,
        cwd: join(home, `project-${index % 20}`),
        title: line(index, 50),
        preview: line(index + 50, 150),
        updatedAt: Date.now() - (index + 1) * 3_600_000,
      }),
    ),
  )
  const long = endingInLongTurn(steps).map(withOwnId)
  const longTurn = await storeSession(storage, long, { machine, cwd: home })
  longTurn.promptPos = long.findLastIndex(({ type }) => type === 'user_message') + 2
  const events = [...eventsOf(turns - 20, 2), ...eventsOf(20, 1)].map(withOwnId)
  const { id } = await storeSession(storage, events, { machine, agent: 'puppet', cwd: home })
  for (let index = 0; index < devices; index++) await createToken(storage, `Device ${index}`)
  for (let index = 0; index < folders; index++) mkdirSync(join(home, `project-${index}`))
  storage.close()
  // A secure context, as an installed app needs, that the client does not take for loopback.
  const server = await startServer(null, { data, home, flags: { publicUrl: 'http://laptop.localhost' } })
  return Object.assign(server, { chat: { id, cwd: home }, longTurn })
}

/** A result keeps the id of the call before it. */
const withOwnId = (event, index) =>
  event.id ? { ...event, id: `id-${event.type === 'tool_result' ? index - 1 : index}` } : event

/** Starts a turn in a session, and gives its agent. */
export async function agentOf(server, session) {
  await server.command(session.id, { type: 'send', id: 'go', text: 'Go on' })
  const agent = await server.puppet(session)
  await agent.take()
  return agent
}

/** Runs in the page. Resolves with the time of the frame that shows `selector`. */
function painted(selector) {
  return new Promise((resolve) => {
    const look = () =>
      requestAnimationFrame(() =>
        document.querySelector(selector) ? setTimeout(() => resolve(performance.now())) : look(),
      )
    look()
  })
}
export const TIMER = `window.painted = ${painted.toString()}`

/** Gives a function that runs `measure` on a phone that is paired but has no copy of anything. */
export async function phonesFor(browser, server, slowdown) {
  const first = await openApp(null, server, { browser })
  const storageState = await first.context().storageState()
  await first.context().close()
  return async (measure) => {
    const page = await newDevice(null, { browser, ...PHONE, storageState })
    await page.addInitScript(`${TIMER}; window.listed = painted('.session')`)
    const devtools = await page.context().newCDPSession(page)
    await devtools.send('Emulation.setCPUThrottlingRate', { rate: slowdown })
    await page.goto(server.url)
    const listMs = await page.evaluate(() => window.listed)
    // The code of conversations follows the list. It would add as much to both sides of a ratio.
    await page.waitForFunction(() => performance.getEntriesByType('resource').some(({ name }) => /\/chat-/.test(name)))
    await page.waitForLoadState('networkidle')
    await page.evaluate(() => new Promise(requestIdleCallback))
    return measure(page, listMs).finally(() => page.context().close())
  }
}

/** From going to a route, or tapping `tap`, to the frame that shows `shows`. */
export const timeTo = (page, step) =>
  page.evaluate(async ({ route, tap, shows }) => {
    const start = performance.now()
    if (route) location.hash = route
    else [...document.querySelectorAll(tap)].at(-1).click()
    const late = new Promise((_, reject) => setTimeout(reject, 30_000, new Error(`${shows} never showed`)))
    return (await Promise.race([window.painted(shows), late])) - start
  }, step)

/**
 * The page's longest task during `work`. `cpu` counts only the time in which its thread ran, slowdown included, so
 * other programs on the machine do not add to it; `clock` is what a user of this machine would have felt.
 */
export async function longestTask(browser, page, work) {
  await browser.startTracing(page, { categories: ['toplevel', '__metadata'] })
  await work()
  const { traceEvents } = JSON.parse(await browser.stopTracing())
  const threads = traceEvents
    .filter(({ args }) => args?.name === 'CrRendererMain')
    .map(({ pid, tid }) => `${pid} ${tid}`)
  const tasks = traceEvents.filter(
    ({ name, pid, tid }) => name.endsWith('RunTask') && threads.includes(`${pid} ${tid}`),
  )
  if (!tasks.length) throw new Error('The trace has no tasks of the page')
  const longest = (field) => tasks.reduce((most, task) => Math.max(most, task[field] ?? 0), 0) / 1000
  return { cpu: longest('tdur'), clock: longest('dur') }
}
