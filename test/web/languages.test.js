import { readFileSync } from 'node:fs'
import t from 'tap'
import { go, needsBrowser, newDevice, openApp, PHONE, shareBrowser } from '../support/browser.js'
import { startPushService } from '../support/push.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'
import { pushDevice } from './push-device.js'

shareBrowser(t)
const test = (name, run) => t.test(name, needsBrowser, run)
const service = await startPushService(t)
const server = await startServer(t, { env: service.env })

const catalogue = (tag) => JSON.parse(readFileSync(new URL(`../../lib/i18n/locales/${tag}.json`, import.meta.url)))
const shows = (page, text) => page.getByText(text).locator('visible=true').first().waitFor()
const languagesIn = (urls) => urls.flatMap((url) => /assets\/(de|ko|ja|zh-Han.)-/.exec(url)?.[1] ?? [])

test("the app is in the browser's language, and loads no other", async (t) => {
  const tags = { 'ja-JP': 'ja', 'zh-TW': 'zh-Hant', 'zh-HK': 'zh-Hant', zh: 'zh-Hans', 'fr-FR': 'en' }
  for (const [locale, tag] of Object.entries(tags)) {
    const page = await newDevice(t, { locale })
    const urls = []
    page.on('request', (request) => urls.push(request.url()))
    await page.goto(server.url)
    await shows(page, tag === 'en' ? 'Welcome to Holdfast' : catalogue(tag)['Welcome to Holdfast'])
    t.equal(await page.locator('html').getAttribute('lang'), tag, locale)
    t.strictSame(languagesIn(urls), tag === 'en' ? [] : [tag])
  }
})

/** By code, errors that have another message inside them. */
const GERMAN = {
  fleet_wrong_password: [
    "The fleet's database at db/fleet did not accept the user and password. Correct --database. Meanwhile this machine's own sessions work, and the others' cannot be read.",
    /unter db\/fleet hat Benutzer und Passwort .* Solange laufen/,
  ],
  folder_not_trusted: ['Git LFS uploads its files from a hook. Trust the folder first.', /Git LFS lädt .* dem Ordner/],
  start_refused: [
    'This session could not be started, so make a new one. /srv is not in a git repository. Run `git init` there.',
    /Diese Sitzung konnte nicht gestartet werden.* \/srv .*git-Repository/,
  ],
}

test("notices and errors are translated with their values, and unknown ones keep the server's English", async (t) => {
  const { id, agent } = await server.working()
  const page = await openApp(t, server, { locale: 'de-DE', route: `/s/${id}` })
  const notice = (code, text, values) => ({ type: 'notice', level: 'warning', code, text, values })
  await agent.say(
    notice('lines_skipped', 'Skipped.', { count: 1200, path: 'a.jsonl' }),
    notice('from_the_future', 'Something new happened.', {}),
    notice('tasks_ended', 'Its values have changed.', {}),
    notice('git_action_failed', '', { action: 'commit', by: 'Owner', detail: 'A git hook failed. (Lint (2) failed)' }),
    ...Object.keys(GERMAN).map((code) => notice('command_refused', '', { error: code, detail: GERMAN[code][0] })),
    { ...notice('keeper_stopped', 'Stopped.', { signal: 'SIGHUP' }), level: 'error' },
  )
  await shows(page, 'von Besitzer wurde nicht ausgeführt. Ein Git-Hook ist fehlgeschlagen. (Lint (2) failed)')
  const preview = page.locator(`.session[href$="${id}"] .session-preview`)
  await preview.getByText(/Agent wurde .*SIGHUP/).waitFor()
  await agent.text('Back again')
  await preview.getByText('Back again').waitFor()
  await shows(page, '1.200 nicht lesbare Zeilen in a.jsonl übersprungen.')
  for (const [, german] of Object.values(GERMAN)) await shows(page, german)
  await shows(page, 'Something new happened.')
  await shows(page, 'Its values have changed.')
  await go(page, `/s/${id}/file?path=gone.txt`)
  await shows(page, 'Im Ordner der Sitzung gibt es keine lesbare Datei gone.txt.')
  t.equal(await page.locator('html').getAttribute('lang'), 'de')
})

test('the choice in Settings holds for notifications, and is kept for offline use', async (t) => {
  const korean = catalogue('ko')
  const { page } = await pushDevice(t, service, server)
  await go(page, '/settings/notifications')
  await page.getByText('Turn on for this device').click()
  await shows(page, 'The test arrived')
  await go(page, '/settings/language')
  await shows(page, 'made by a language model')
  const told = page.waitForResponse(/\/v1\/push\/subscription$/)
  await page.getByLabel('한국어').click()
  await told

  const shown = () =>
    page.evaluate(async () =>
      (await (await navigator.serviceWorker.ready).getNotifications()).map(({ title }) => title),
    )
  const { agent } = await server.working()
  await agent.ask('card')
  await until(async () => (await shown()).some((title) => title.startsWith(korean['Needs you'])))

  const kept = () =>
    page.evaluate(async () => {
      const name = (await caches.keys()).find((each) => each.startsWith('holdfast http'))
      return (await (await caches.open(name)).keys()).map(({ url }) => url)
    })
  await until(async () => languagesIn(await kept()).length > 0)
  t.strictSame(languagesIn(await kept()), ['ko'])
  await page.context().setOffline(true)
  await page.reload()
  await shows(page, korean['Same as the browser'])
})

for (const locale of ['de', 'ko']) {
  test(`in ${locale}, nothing is wider than a small phone`, async (t) => {
    const words = catalogue(locale)
    const { id, agent } = await server.working()
    await agent.ask('card')
    const page = await openApp(t, server, { ...PHONE, viewport: { width: 360, height: 740 }, locale })
    const screens = {
      '/': 'Needs you',
      [`/s/${id}`]: 'Run this command?',
      [`/s/${id}/changes`]: 'Last turn',
      '/new': 'Continue a session from a terminal…',
      '/manage': 'Manage sessions',
      '/settings': 'Unpair this device',
      '/settings/phone': 'How should the phone connect?',
      '/settings/devices': 'This device',
    }
    for (const [route, message] of Object.entries(screens)) {
      await go(page, route)
      await shows(page, words[message])
      const overflowing = await page.evaluate(() =>
        [...document.querySelectorAll('html, .scroll, .button, .actions, .review-views, .review-views *')]
          .filter((each) => each.scrollWidth > each.clientWidth + 1)
          .map((each) => each.textContent),
      )
      t.strictSame(overflowing, [], route)
    }

    await go(page, '/new')
    await page.getByLabel(words.Agent, { exact: true }).selectOption('claude')
    await page.getByLabel(words.Permissions).selectOption('acceptEdits')
    await page.getByLabel(words.Effort).selectOption('xhigh')
    const clipped = await page
      .locator('.composer-tools .clip')
      .evaluateAll((all) => all.map((each) => each.scrollWidth > each.clientWidth))
    t.strictSame(clipped, [false, false, false], "a new session's chips keep their words")
  })
}
