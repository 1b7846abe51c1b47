import t from 'tap'
import {
  accessibilityFaults,
  button,
  composer,
  DESKTOP,
  needsBrowser,
  newDevice,
  openApp,
  PHONE,
  reads,
  shareBrowser,
} from '../support/browser.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'
import { tour } from './tour.js'

shareBrowser(t)
const test = (name, run) => t.test(name, needsBrowser, run)

const scrollsSideways = (page) =>
  page.evaluate(() =>
    [...document.querySelectorAll('html, #app, .scroll, .sheet-body')].some(
      (each) => each.scrollWidth > each.clientWidth,
    ),
  )

const DEVICES = {
  'a phone in the light theme': { ...PHONE, colorScheme: 'light' },
  'a desktop in the dark theme': { ...DESKTOP, colorScheme: 'dark' },
}

for (const [name, device] of Object.entries(DEVICES)) {
  test(`on ${name}, every screen fits and has no serious accessibility fault`, async (t) => {
    const server = await startServer(t, { flags: { publicUrl: 'https://laptop.test' } })
    const page = await newDevice(t, device)
    await tour(page, server, async (screen) => {
      t.strictSame(
        { faults: await accessibilityFaults(page), sideways: await scrollsSideways(page) },
        { faults: [], sideways: false },
        screen,
      )
    })
  })
}

test('with the keyboard up and a wide command to allow, the buttons are in view and nothing zooms', async (t) => {
  const server = await startServer(t)
  const { id, agent } = await server.working()
  const page = await openApp(t, server, { ...PHONE, route: `/s/${id}` })
  await agent.text(`\`\`\`\n${'wide '.repeat(100)}\n\`\`\`\n\n${'x'.repeat(300)}`)
  await agent.ask('card', { input: { command: 'y'.repeat(200) } })
  await composer(page).fill('Two\nlines')
  await button(page, 'Allow').waitFor()
  await page.setViewportSize({ width: 390, height: 420 })

  for (const name of ['Allow', 'Deny', 'Steer', 'Stop', 'Queue']) {
    await until(() =>
      button(page, name).evaluate((element) => {
        const { x, y, width, height } = element.getBoundingClientRect()
        return element.contains(document.elementFromPoint(x + width / 2, y + height - 4))
      }),
    )
  }
  t.notOk(await scrollsSideways(page))
  t.equal(await composer(page).evaluate((field) => getComputedStyle(field).fontSize), '16px')
  t.equal(await page.evaluate(() => visualViewport.scale), 1)
})

test('a session can be started, answered and renamed by keyboard alone', async (t) => {
  const server = await startServer(t)
  await server.createSession({ agent: 'demo', trust: false })
  const page = await openApp(t, server)
  const { keyboard } = page
  async function press(target, key = 'Enter') {
    await until(async () => (await target.count()) && target.isEnabled())
    await until(() =>
      keyboard.press('Tab').then(() => target.evaluate((element) => element === document.activeElement)),
    )
    await keyboard.press(key)
  }

  await press(page.locator('.new-session'))
  await press(button(page, 'Start an empty session'))
  await page.getByText('What shall we work on?').waitFor()
  await keyboard.type('/pl')
  await page.getByRole('option', { name: '/plan' }).waitFor()
  await keyboard.press('Tab')
  t.equal(await composer(page).inputValue(), '/plan ')
  await keyboard.press('Enter')
  await press(button(page, 'Keep planning'))
  await keyboard.type('Smaller steps')
  await keyboard.press('Enter')
  await reads(page, 'with your feedback: Smaller steps')

  await press(button(page, 'Session menu'))
  await press(button(page, 'Rename'))
  await page.getByLabel('Title').waitFor()
  await keyboard.type('By keyboard')
  await keyboard.press('Enter')
  await page.getByRole('heading', { name: 'By keyboard' }).waitFor()
  t.equal(await page.evaluate(() => document.activeElement.ariaLabel), 'Session menu', 'the focus comes back')
})
