import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { commandFor } from '../cli/support.js'
import {
  accessibilityFaults,
  button,
  go,
  needsBrowser,
  openApp,
  PHONE,
  reads,
  shareBrowser,
} from '../support/browser.js'
import { tempFolder } from '../support/folders.js'
import { numbered } from '../support/repository.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'

shareBrowser(t)
const test = (name, run) => t.test(name, needsBrowser, run)
const server = await startServer(t)
const cli = commandFor(server.data)

const row = (page, title) => page.locator('.sidebar li').filter({ has: page.getByText(title, { exact: true }) })
const sectionsOf = (page) =>
  page.locator('.list-section').evaluateAll((sections) =>
    sections.map((section) => {
      const titles = [...section.querySelectorAll('.session-title')].map((title) => title.textContent)
      return `${section.ariaLabel}: ${titles.length > 9 ? titles.length : titles.join()}`
    }),
  )
async function lists(page, ...expected) {
  await until(async () => String(await sectionsOf(page)) === String(expected), expected.join('; ')).catch(
    async (cause) => {
      throw new Error(`The list reads ${(await sectionsOf(page)).join('; ')}`, { cause })
    },
  )
}

const made = {}
/** Each is made after the last has settled, so that their order is known. */
async function session(title, act, settled) {
  const one = (made[title] = await server.working({ title }))
  await act(one.agent, one.session)
  await until(() => settled(one.client.session), title)
}
const waits = ({ status }) => status === 'waiting'
const ended = ({ outcome }) => outcome
const LONG_COMMAND = `${'echo step\n'.repeat(8000)}echo the-very-end`
const TODOS = ['completed', 'completed', 'in_progress'].map((status, n) => ({ content: `Step ${n}`, status }))
const QUESTION = { question: 'Which database?', options: [{ label: 'SQLite' }, { label: 'PostgreSQL' }] }

let phone, desk

test('ten sessions on two devices: every card is answered from the list in at most two taps', async (t) => {
  await session('Stopped', (agent) => agent.end('interrupted'), ended)
  await session('Limit', (agent) => agent.end('error'), ended)
  await session(
    'Answered',
    (agent) => agent.say({ type: 'assistant_text', id: 'a', text: 'It is 42.' }).then(() => agent.end()),
    ended,
  )
  await session(
    'Edited',
    (agent, { cwd }) => {
      writeFileSync(join(cwd, 'a.txt'), numbered(12))
      return agent.end()
    },
    ({ changes }) => changes,
  )
  await session(
    'Busy',
    (agent) =>
      agent.say(
        { type: 'tool_call', id: 'todo', name: 'TodoWrite', input: { todos: TODOS } },
        { type: 'tool_result', id: 'todo', name: 'TodoWrite', output: '' },
      ),
    ({ todos }) => todos,
  )
  await session('Shelved', (agent) => agent.ask('shelved'), waits)
  await made.Shelved.client.command({ type: 'configure', archived: true })
  await session(
    'Plan',
    (agent) => agent.ask('plan', { kind: 'plan', name: 'ExitPlanMode', input: { plan: '## Steps' } }),
    waits,
  )
  await session('Long', (agent) => agent.ask('long', { input: { command: LONG_COMMAND } }), waits)
  await session(
    'Twice',
    (agent) => agent.ask('one').then(() => agent.ask('two', { input: { command: 'rm b' } })),
    waits,
  )
  await session(
    'Asks',
    (agent) => agent.ask('which', { kind: 'question', name: 'AskUserQuestion', input: { questions: [QUESTION] } }),
    waits,
  )

  phone = await openApp(t.parent, server, { ...PHONE, colorScheme: 'dark' })
  desk = await openApp(t.parent, server)
  const others = ['Failed: Limit', 'Ready to review: Edited,Answered', 'Working: Busy', 'Everything else: Stopped']
  for (const page of [phone, desk]) {
    await lists(page, 'Needs you: Asks,Twice,Long,Plan,Shelved', ...others)
    t.same(await accessibilityFaults(page), [])
  }
  t.match(await row(phone, 'Busy').innerText(), /\d+s.*2\/3.*Working/s)
  t.match(await row(phone, 'Edited').innerText(), /\+12\s+−0/)
  t.equal(await desk.title(), '(5) Holdfast')
  const printed = (await cli(['list'])).stdout
    .trim()
    .split('\n')
    .map((line) => line.split('\t').slice(1, 3).join(' '))
  t.same(printed.slice(4), [
    'needs you Shelved',
    'failed Limit',
    'ready Edited',
    'ready Answered',
    'working Busy',
    'idle Stopped',
  ])
  t.match(await cli.json(['list', '--status', 'failed']), {
    sessions: { length: 1, 0: { title: 'Limit', state: 'failed' } },
  })

  const sheet = (page, name) => page.getByRole('dialog', { name })
  await button(phone, 'Answer “Asks”').tap()
  await sheet(phone, 'Asks').getByText('Which database?').waitFor()
  t.same(await accessibilityFaults(phone), [])
  await phone.getByText('PostgreSQL').tap()
  t.match(await made.Asks.agent.next('answer'), { answers: { 'Which database?': 'PostgreSQL' } })
  await button(sheet(phone, 'Twice'), 'Allow').tap()
  await sheet(phone, 'Twice').getByText('rm b').waitFor()
  await button(phone, 'Deny').tap()
  t.match(
    [await made.Twice.agent.next('answer'), await made.Twice.agent.next('answer')],
    [{ optionId: 'yes' }, { optionId: 'no' }],
  )

  // The desk answers the card that the phone shows, and both move on.
  await sheet(phone, 'Long').waitFor()
  await button(desk, 'Answer “Long”').click()
  await sheet(desk, 'Long').getByText('the-very-end').waitFor()
  await button(desk, 'Allow').click()
  await sheet(desk, 'Plan').getByText('Steps').waitFor()
  await button(sheet(phone, 'Plan'), 'Allow').tap()
  await button(sheet(desk, 'Shelved'), 'Allow').click()
  for (const page of [phone, desk]) {
    await page.getByRole('dialog').waitFor({ state: 'detached' })
    await lists(page, ...others.with(2, 'Working: Asks,Twice,Long,Plan,Busy'))
    t.match(page.url(), /#\/$/)
  }
})

test('the next card does not wait for a slow link, and a second turn adds to the size of the changes', async (t) => {
  await made.Plan.agent.ask('second')
  await made.Plan.client.status('waiting')
  await made.Long.agent.ask('first')
  const page = await openApp(t, server, PHONE)
  const held = []
  await page.routeWebSocket(/sessions\/.*\/socket/, (socket) => {
    const upstream = socket.connectToServer()
    socket.onMessage((message) => held.push(() => upstream.send(message)))
  })
  await page.reload()
  await button(page, 'Answer “Long”').tap()
  await button(page.getByRole('dialog', { name: 'Long' }), 'Allow').tap()
  await button(page.getByRole('dialog', { name: 'Plan' }), 'Allow').tap()
  await page.getByText('Sending your answer').waitFor()
  await until(() => held.length === 2)
  t.ok(waits(await server.session(made.Long.id)))
  for (const release of held) release()
  await page.getByRole('dialog').waitFor({ state: 'detached' })

  const {
    client,
    agent,
    session: { cwd },
  } = made.Edited
  await client.send('More')
  await agent.take()
  writeFileSync(join(cwd, 'a.txt'), numbered(20))
  await agent.end()
  await row(page, 'Edited').getByText('+20').waitFor()
})

test("at launch a card needs only the list's socket, and takes no answer once it is settled or that drops", async (t) => {
  const { id, agent, client } = await server.working()
  await server.command(id, { type: 'configure', id: 'name', title: 'Early' })
  for (const command of ['first', 'second']) await agent.ask(command, { input: { command: `echo ${command}` } })
  await client.sees({ type: 'approval_request', id: 'second' })
  const page = await openApp(t, server, PHONE)
  const [lists, held] = [[], []]
  let refusing = false
  await page.routeWebSocket(/v1\/socket/, (socket) =>
    refusing ? socket.close() : lists.push(socket.connectToServer()),
  )
  await page.routeWebSocket(/sessions\/.*\/socket/, (socket) => held.push(socket))
  const allow = page.getByRole('dialog').locator('.approval .primary:enabled')
  async function launch(card) {
    await page.reload()
    await button(page, 'Answer “Early”').tap()
    await page.getByRole('dialog').getByText(card).waitFor()
    await allow.waitFor()
  }

  await launch('echo first')
  await server.command(id, { type: 'answer', id: 'elsewhere', approvalId: 'first', optionId: 'yes' })
  await allow.waitFor({ state: 'detached' })
  await agent.next('answer')

  await launch('echo second')
  refusing = true
  await lists.at(-1).close({ code: 1000 })
  await allow.waitFor({ state: 'detached' })

  refusing = false
  await launch('echo second')
  await allow.tap()
  await page.routeWebSocket(/sessions\/.*\/socket/, (socket) => socket.connectToServer())
  for (const socket of held) await socket.close()
  t.match(await agent.next('answer'), { optionId: 'yes' })
  await server.call('DELETE', `/v1/sessions/${id}`)
})

test('what is read or pinned on one device is so on all, and an end that is out of sight is not read', async (t) => {
  for (const title of ['Asks', 'Twice', 'Long', 'Plan', 'Shelved'])
    await server.call('DELETE', `/v1/sessions/${made[title].id}`)
  await row(phone, 'Answered').tap()
  await reads(phone, 'It is 42.')
  await lists(desk, 'Failed: Limit', 'Ready to review: Edited', 'Working: Busy', 'Everything else: Answered,Stopped')
  await button(phone, 'Session menu').tap()
  await button(phone, 'Pin').tap()

  await made.Busy.agent.text(numbered(200).replaceAll('\n', '\n\n'))
  await go(phone, `/s/${made.Busy.id}`)
  await reads(phone, 'line 200')
  const scrollTo = (top) => phone.locator('.transcript').evaluate((element, to) => element.scrollTo(0, to), top)
  await scrollTo(0)
  await button(phone, 'Latest').waitFor()
  await made.Busy.agent.end()
  await button(phone, 'Send').waitFor()
  await phone.keyboard.press('Shift')
  await lists(desk, 'Failed: Limit', 'Ready to review: Busy,Edited', 'Pinned: Answered', 'Everything else: Stopped')
  await scrollTo(1e6)
  await lists(desk, 'Failed: Limit', 'Ready to review: Edited', 'Pinned: Answered', 'Everything else: Busy,Stopped')

  await button(desk, 'Group by repository').click()
  await desk.getByLabel('Status').selectOption('Failed')
  await desk.reload()
  await lists(desk, `${made.Limit.session.cwd.split('/').at(-1)}: Limit`)
  t.same(await accessibilityFaults(desk), [])
  await button(desk, 'Group by repository').click()
  await desk.getByLabel('Status').selectOption('Any status')
})

test('the inbox is whole past the first page, which fills again as it is deleted; Cancel stops that', async (t) => {
  const cwd = tempFolder()
  for (let n = 0; n < 11; n++) await Promise.all(Array.from({ length: 10 }, () => server.createSession({ cwd })))
  await desk.reload()
  const inbox = ['Failed: Limit', 'Ready to review: Edited', 'Pinned: Answered']
  await lists(desk, ...inbox, 'Everything else: 100')
  const { sessions } = await cli.json(['list', '-n', '3'])
  t.same(
    sessions.map(({ title }) => title),
    ['Limit', 'Edited', 'Answered'],
  )

  await desk.route('**/v1/disk', (route) => route.abort())
  await go(desk, '/manage')
  await desk.getByRole('main').getByLabel('Status').selectOption('Idle')
  await desk.reload()
  await button(desk, 'Select these 101').click()
  await desk.getByRole('checkbox', { name: /Answered/ }).uncheck()
  await button(desk, 'Delete').click()
  const dialog = desk.getByRole('dialog')
  t.notMatch(await dialog.innerText(), 'frees', 'no size is claimed that is not known')
  const deletions = []
  await desk.route(/\/v1\/sessions\/[^/]+\?wait/, (route) =>
    deletions.push(route) === 3 ? undefined : route.continue(),
  )
  await button(dialog, 'Delete').click()
  await dialog.getByText('2 of 100 deleted').waitFor()
  await until(() => deletions[2])
  await button(dialog, 'Cancel').click()
  await dialog.waitFor({ state: 'detached' })
  await deletions[2].continue()
  await desk.getByText('Stopped. 3 of 100 deleted.').waitFor()
  t.equal(deletions.length, 3)

  await button(desk, 'Archive').click()
  await lists(desk, ...inbox, 'Everything else: 12')
  await button(desk.getByRole('region', { name: 'Failed' }), 'Mark as read').click()
  await lists(desk, ...inbox.slice(1), 'Everything else: 13')
  await row(desk, 'Limit').getByText('Failed').waitFor()
})
