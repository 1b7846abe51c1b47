import t from 'tap'
import {
  accessibilityFaults,
  button,
  go,
  needsBrowser,
  newDevice,
  openApp,
  PHONE,
  reads,
  shareBrowser,
} from '../support/browser.js'
import { startServer } from '../support/server.js'

shareBrowser(t)

const traces = (page) =>
  page.evaluate(async () => [
    ...Object.keys(localStorage),
    ...Object.keys(sessionStorage),
    ...(await indexedDB.databases()).map(({ name }) => name),
    ...(await caches.keys()),
    ...(await navigator.serviceWorker.getRegistrations()).map(({ scope }) => scope),
  ])

t.test(
  'the owner shares a session, sees its viewer and ends the link, which leaves no copy',
  needsBrowser,
  async (t) => {
    const server = await startServer(t)
    const { id, agent, client } = await server.working({ title: 'Fix the cart' })
    await agent.text('Looking at `src/cart.js`.')
    const owner = await openApp(t, server, { route: `/s/${id}` })
    await button(owner, 'Session menu').click()
    await button(owner, 'Share').click()
    await owner.getByText('can read the whole transcript').waitFor()
    await owner.getByLabel('For whom').fill('Ana')
    await button(owner, 'Create link').click()
    const link = await owner.getByText('/#share=').textContent()

    const viewer = await newDevice(t, { ...PHONE, serviceWorkers: 'allow' })
    const answers = []
    viewer.on('response', (response) => response.url().includes('/v1/') && answers.push(response))
    await viewer.goto(link)
    await reads(viewer, 'Looking at')
    await agent.ask('card', { input: { command: `echo ${'long '.repeat(5000)}` } })
    await viewer.getByText('waiting for the owner').first().waitFor()
    t.equal(
      await viewer
        .getByRole('button', { name: /Allow|Deny|Stop|Send/ })
        .or(viewer.getByRole('link'))
        .count(),
      0,
    )
    await owner.getByText(/Chrome on Linux at 127\.0\.0\.1/).waitFor()
    t.same([await accessibilityFaults(viewer), await accessibilityFaults(owner)], [[], []])
    await viewer.reload()
    await reads(viewer, 'Looking at')
    t.same(await traces(viewer), [])
    t.same(
      answers.filter((each) => !each.ok() || each.headers()['cache-control'] !== 'no-store').map((each) => each.url()),
      [],
    )

    await client.command({ type: 'answer', approvalId: 'card', optionId: 'yes' })
    await agent.end()
    await client.status('idle')
    const { pos } = await client.sees({ type: 'user_message' })
    t.match(await client.command({ type: 'rewind', to: pos, force: true }), { type: 'ack' })
    await reads(viewer, 'undone')
    t.equal(await viewer.getByText('No files changed').count(), 0, 'a viewer is not told which files went back')

    // The owner tries the link in the paired browser, and comes back.
    await owner.goto(link)
    await owner.getByText('Read-only').waitFor()
    await go(owner, `/s/${id}`)
    await button(owner, 'Shared: 1 watching').click()
    await button(owner, 'End “Ana”').click()
    await viewer.getByText('This link does not work any more').waitFor()
    t.notMatch(await viewer.locator('body').innerText(), /Looking at|Fix the cart/)
    await button(owner, /^Shared/).waitFor({ state: 'detached' })

    await go(owner, '/settings/devices')
    await button(owner, 'Rename Test').click()
    await owner.getByLabel('Name', { exact: true }).fill('Build script')
    await button(owner, 'Save').click()
    t.match(await owner.getByRole('listitem').filter({ hasText: 'Build script' }).innerText(), 'Last used')
  },
)
