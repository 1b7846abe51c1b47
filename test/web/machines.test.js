import { execFileSync } from 'node:child_process'
import { existsSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import t from 'tap'
import { button, go, needsBrowser, openApp, pairingCode, reads, say, shareBrowser, stored } from '../support/browser.js'
import { tempFolder } from '../support/folders.js'
import { needs } from '../support/programs.js'
import { startProxy } from '../support/proxy.js'
import { bareEnv, holdfast } from '../support/server.js'
import { until } from '../support/wait.js'
import { addServer, enterServer, startMachine } from './machines.js'

shareBrowser(t)
const [laptop, attic] = await Promise.all([startMachine(t, 'laptop'), startMachine(t, 'attic')])
const test = (name, run) => t.test(name, needsBrowser, run)

const row = (page, id) => page.locator(`.session[href$="/s/${id}"]`)
const shows = (page, text) => page.getByText(text).first().waitFor()
const listed = (scope, ...titles) =>
  until(async () => String(await scope.locator('.session-title').allTextContents()) === String(titles), titles.join())
const retitle = (server, id, title) => server.command(id, { type: 'configure', id: title, title })

async function openBoth(t) {
  const page = await openApp(t, laptop)
  await addServer(page, attic)
  return page
}

t.afterEach(async () => {
  for (const server of [laptop, attic]) {
    const { sessions } = await server.call('GET', '/v1/sessions?limit=1000')
    await Promise.all(sessions.map(({ id }) => server.call('DELETE', `/v1/sessions/${id}`)))
  }
})

test('a server that has not invited the app refuses it, and a code for its own app will not do', async (t) => {
  const page = await openApp(t, laptop)
  await enterServer(page, attic.url, await pairingCode(attic))
  await shows(page, 'has not invited this app')

  const { stdout } = await holdfast(['pair', '--origin', laptop.url, '--data', attic.data])
  await enterServer(page, attic.url, await pairingCode(attic))
  await shows(page, `is for another app. For one that fits, run “holdfast pair --origin ${laptop.url}”`)
  await enterServer(page, attic.url, 'WRONG')
  await shows(page, `expired. For a new one, run “holdfast pair --origin ${laptop.url}”`)
  t.equal((await attic.call('GET', '/v1/devices')).devices.length, 1)

  await enterServer(page, ...[/Address: +(\S+)/, /Code: +(\S+)/].map((field) => field.exec(stdout)[1]))
  await page.getByLabel('Machine').waitFor()
  t.equal((await attic.call('GET', '/v1/devices')).devices.at(-1).origin, laptop.url)
})

test('a second address of a paired server is refused, and leaves no device behind', async (t) => {
  const page = await openBoth(t)
  const deviceIds = async () => (await attic.call('GET', '/v1/devices')).devices.map(({ id }) => id)
  const before = await deviceIds()
  const { code } = await attic.call('POST', '/v1/pairing-codes', { origin: page.url() })
  await enterServer(page, (await startProxy(t, attic.url)).url, code)
  await shows(page, `already paired with that server, as ${attic.url}`)
  t.strictSame(await deviceIds(), before)
})

test('two servers make one list, and each is answered directly, with its own token', async (t) => {
  const [near, far] = [await laptop.working(), await attic.working()]
  await Promise.all([retitle(laptop, near.id, 'Near'), retitle(attic, far.id, 'Far')])
  const page = await openApp(t, laptop)
  const tokens = { [laptop.url]: new Set(), [attic.url]: new Set() }
  page.on('request', (request) => {
    const [, token] = Object.entries(request.headers()).find(([name]) => name.includes('holdfast')) ?? []
    if (token) tokens[new URL(request.url()).origin].add(token)
  })
  await addServer(page, attic)
  await page.reload()
  await listed(page, 'Far', 'Near')
  await row(page, near.id).getByText('laptop ·').waitFor()
  await row(page, far.id).getByText('attic ·').waitFor()

  await near.agent.ask('card')
  await far.agent.text('Newer, but it needs nobody')
  await row(page, far.id).getByText('Newer').waitFor()
  await listed(page, 'Near', 'Far')
  await far.agent.ask('card')
  await until(async () => (await page.title()) === '(2) Holdfast')
  for (const { id, agent } of [near, far]) {
    await row(page, id).click()
    await row(page, id).and(page.locator('[aria-current]')).waitFor()
    await button(page, 'Allow').click()
    t.match(await agent.next('answer'), { approvalId: 'card', optionId: 'yes' })
    await reads(page, 'Allowed by')
  }
  const [ours, theirs] = Object.values(tokens).map((sent) => [...sent])
  t.strictSame([ours.length, theirs.length], [1, 1])
  t.not(ours[0], theirs[0])
})

test('a stopped server shows when it was last seen, and its message waits for it', async (t) => {
  const [near, far] = [await laptop.working(), await attic.working()]
  await far.agent.text('Said before the stop')
  const page = await openBoth(t)
  await row(page, far.id).click()
  await reads(page, 'Said before the stop')
  await row(page, near.id).click()
  await reads(page, 'Working')

  await attic.stop()
  await row(page, far.id).click()
  await reads(page, 'Said before the stop')
  await say(page, 'For when you are back')
  await row(page, near.id).click()
  await until(async () => (await stored(page)).includes('For when you are back'))
  await page.reload()
  await shows(page, 'attic offline · 1 message unsent')
  await shows(page, 'attic · Last seen just now')
  await row(page, far.id).getByText('1 unsent').waitFor()
  await say(page, 'Meanwhile')
  await near.client.sees({ type: 'message_queued', text: 'Meanwhile' })

  await attic.start()
  await page.evaluate(() => dispatchEvent(new Event('online')))
  await row(page, far.id).getByText('1 unsent').waitFor({ state: 'detached' })
  await page.locator('.absent').waitFor({ state: 'detached' })
  t.equal((await attic.transcript(far.id)).filter(({ text }) => text === 'For when you are back').length, 1)
})

for (const [revoking, other] of [
  [attic, laptop],
  [laptop, attic],
]) {
  const which = revoking === laptop ? 'the server that served the app' : 'another server'
  test(`a device that ${which} revokes is locked out of it, and fine on the other`, async (t) => {
    const [lost, kept] = [await revoking.createSession(), await other.createSession({ agent: 'demo' })]
    const page = await openBoth(t)
    await row(page, lost.id).click()
    await shows(page, 'What shall we work on?')
    await revoking.call('DELETE', `/v1/devices/${(await revoking.call('GET', '/v1/devices')).devices.at(-1).id}`)
    await shows(page, 'is no longer paired')
    await shows(page, `not paired with ${revoking.url}`)

    await page.reload()
    await row(page, kept.id).click()
    await say(page, 'echo still here')
    await reads(page, 'You said: echo still here')
    t.equal(await row(page, lost.id).count(), 0)
    t.notMatch(await page.evaluate(() => Object.keys(localStorage).join()), `${revoking.url} `)

    if (revoking !== laptop) return
    await go(page, `pair=${await pairingCode(laptop)}`)
    await button(page, 'Add server').click()
    await row(page, lost.id).waitFor()
  })
}

test('the list filters by machine, folder and status, also past its first page', async (t) => {
  const cwd = tempFolder()
  const old = await laptop.createSession({ cwd })
  await retitle(laptop, old.id, 'Old')
  const far = await attic.working()
  await retitle(attic, far.id, 'Far')
  const busy = tempFolder()
  await Promise.all(Array.from({ length: 100 }, () => laptop.createSession({ cwd: busy })))
  const page = await openBoth(t)
  const pick = (name, label) => page.getByLabel(name, { exact: true }).selectOption({ label })

  await button(page, 'Show more').click()
  await row(page, old.id).waitFor()
  t.strictSame((await page.locator('.session-title').allTextContents()).toSpliced(2, 99), ['Far', 'New session', 'Old'])
  await page.reload()
  await pick('Folder', basename(cwd))
  await listed(page, 'Old')
  await page.reload()
  await listed(page, 'Old')
  await pick('Machine', 'attic')
  await button(page, 'Clear the filters').click()
  await pick('Machine', 'attic')
  await listed(page, 'Far')
  await pick('Machine', 'All machines')
  await pick('Status', 'Needs you')
  await shows(page, 'No session matches')
  await far.agent.ask('card')
  await listed(page, 'Far')
})

test('a second tab takes up a server that the first has added', async (t) => {
  const { id } = await attic.createSession()
  const page = await openApp(t, laptop)
  const second = await page.context().newPage()
  await second.goto(laptop.url)
  await second.locator('.sidebar').waitFor()
  await addServer(page, attic)
  await row(second, id).getByText('attic').waitFor()
  t.equal(await second.getByLabel('Machine').count(), 1)
})

test('sessions of both servers show their size, and are archived and deleted in bulk', async (t) => {
  const sessions = [await laptop.working(), await attic.createSession(), await attic.createSession()]
  await sessions[0].agent.text('x'.repeat(500_000))
  await sessions[0].client.sees({ type: 'assistant_text' })
  await retitle(attic, sessions[2].id, 'Keep')
  const page = await openBoth(t)
  await page.getByRole('link', { name: 'Manage sessions' }).click()
  const main = page.getByRole('main')
  await main.getByRole('checkbox', { name: /^go .* 5\d\d KB$/ }).waitFor()
  await shows(page, /^3 sessions · 5\d\d KB on disk$/)

  await button(page, 'Select all').click()
  await main.getByRole('checkbox', { name: /^Keep/ }).uncheck()
  await button(page, 'Archive').click()
  await listed(page, 'Keep')
  await main.getByLabel('Status').selectOption('Archived')
  await until(async () => (await main.getByRole('checkbox').count()) === 2)
  await button(page, 'Select all').click()
  await button(page, 'Delete').click()
  await button(page.getByRole('dialog', { name: 'Delete 2 sessions?' }), 'Delete').click()
  await shows(page, /^1 session · /)
  const ids = async (server) => (await server.call('GET', '/v1/disk')).sessions.map(({ id }) => id)
  t.strictSame([await ids(laptop), await ids(attic)], [[], [sessions[2].id]])
})

t.test(
  'a new session takes its folder’s last choices, and a worktree whose work outlives it',
  { ...needsBrowser, ...needs('git') },
  async (t) => {
    const cwd = tempFolder()
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@example.com', ...args], { cwd, env: bareEnv() })
    git('init', '-q')
    git('commit', '-q', '--allow-empty', '-m', 'First')
    await attic.createSession({ cwd, mode: 'plan', trust: false })
    const page = await openBoth(t)

    await go(page, '/new')
    await page.getByLabel('Run on').selectOption({ label: 'attic' })
    await page.getByText('On attic').waitFor()
    await button(page, 'Worktree').click()
    t.equal(await page.getByLabel('Permissions').inputValue(), 'plan')
    t.equal(await page.getByLabel('Model').count(), 0, 'this agent has no choice of model')
    await button(page, 'Start an empty session').click()
    await shows(page, 'What shall we work on?')
    const session = await attic.session(page.url().split('/').at(-1))
    t.match(session, { agent: 'puppet', mode: 'plan', repository: cwd })
    await row(page, session.id)
      .getByText(`${basename(cwd)} · ${session.branch}`)
      .waitFor()

    writeFileSync(join(session.cwd, 'work'), 'Not committed')
    await button(page, 'Session menu').click()
    await button(page, 'Delete').click()
    await shows(page, `has uncommitted changes, so it stays at ${session.cwd}`)
    await button(page, 'Delete').click()
    await shows(page, 'Choose a session, or start one')
    t.ok(existsSync(join(session.cwd, 'work')))
  },
)
