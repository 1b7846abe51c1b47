import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { chromium } from 'playwright-core'
import { findProgram, needs } from './programs.js'
import { checkFrame } from './schemas.js'

export const needsBrowser = needs('chromium')

export const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true }
export const DESKTOP = { viewport: { width: 1280, height: 800 } }

/** Names under `.test` and `.localhost` lead to loopback, and no other name leads anywhere. */
const RESOLVER =
  '--host-resolver-rules=MAP *.test 127.0.0.1, MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'

/**
 * Each new window would load Chromium's own pages, which is two thirds of what a device costs. This replaces
 * Playwright's list, so it repeats those of its entries that change how a page behaves.
 */
const UNWANTED = [
  'WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,WebUIReloadButton,InitialWebUI,PreloadTopChromeWebUI',
  'SpareRendererForSitePerProcess,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PaintHolding,MediaRouter,Translate',
  'AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,OptimizationHints,NetworkTimeServiceQuerying',
]
const ARGS = [RESOLVER, '--disable-gpu', `--disable-features=${UNWANTED.join()}`]

export const launchBrowser = () => chromium.launch({ executablePath: findProgram('chromium'), args: ARGS })

const checkFrames = (socket) => socket.on('framereceived', ({ payload }) => checkFrame(socket.url(), payload))

let shared

/** Call it once in a test file, with the root test. The file's tests then share one Chromium. */
export const shareBrowser = (t) => t.teardown(async () => (await shared)?.close())

/**
 * A page on a new device, with storage of its own. An uncaught error, a breach of the content security policy or a
 * frame that does not fit its schema fails the test. Options are Playwright's for a context.
 * Service workers are off unless `serviceWorkers` is 'allow'.
 */
export async function newDevice(t, { browser, ...options } = {}) {
  browser ??= await (shared ??= launchBrowser())
  // Drawn in software, a spinner takes much of a core, and Playwright waits for each transition to end.
  const reducedMotion = t ? 'reduce' : 'no-preference'
  const context = await browser.newContext({ ...DESKTOP, reducedMotion, serviceWorkers: 'block', ...options })
  context.setDefaultTimeout(30_000)
  context.on('weberror', (error) => t?.error(error.error(), 'the page throws nothing'))
  context.on('console', (line) => /Content Security Policy/.test(line.text()) && t?.fail(line.text()))
  if (t) context.on('page', (page) => page.on('websocket', checkFrames))
  t?.teardown(() => context.close())
  return context.newPage()
}

export const pairingCode = async (server) => (await server.call('POST', '/v1/pairing-codes')).code

/** The app on a new device, paired by link, at `route`. `url` is where it finds the server, such as a proxy. */
export async function openApp(t, server, { url = server.url, route, ...options } = {}) {
  const page = await newDevice(t, options)
  await page.goto(`${url}/#pair=${await pairingCode(server)}`)
  await page.locator('.sidebar').waitFor()
  if (route) await go(page, route)
  return page
}

export const go = (page, route) => page.evaluate((hash) => void (location.hash = hash), route)

export const button = (scope, name) => scope.getByRole('button', { name, exact: typeof name === 'string' })
export const composer = (page) => page.getByRole('textbox', { name: 'Message' })
export const conversation = (page) => page.getByRole('region', { name: 'Conversation' })

/** Waits for this text in the conversation. */
export async function reads(page, text) {
  try {
    await conversation(page).getByText(text).last().waitFor()
  } catch (cause) {
    throw new Error(`"${text}" never showed. The page reads:\n${await page.locator('body').innerText()}`, { cause })
  }
}

export async function say(page, text, how = /^(Send|Queue)$/) {
  await composer(page).fill(text)
  await button(page, how).click()
}

/** Everything that the origin has stored, as text. Reads queue behind writes, so it also waits for those. */
export const stored = (page) =>
  page.evaluate(async () => {
    const result = (request) => new Promise((done) => (request.onsuccess = () => done(request.result)))
    const database = await result(indexedDB.open('holdfast'))
    const values = await result(database.transaction('values').objectStore('values').getAll())
    return JSON.stringify([...values, ...Object.values(localStorage)])
  })

/** What axe finds to be serious or critical. */
export async function accessibilityFaults(page) {
  if (!(await page.evaluate(() => 'axe' in window))) {
    await page.evaluate(readFileSync(fileURLToPath(import.meta.resolve('axe-core/axe.min.js')), 'utf8'))
  }
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'], preload: false }))
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))
}
