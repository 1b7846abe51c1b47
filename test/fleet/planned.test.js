// What can happen between a new task for a machine that is away and its first turn. Each test goes on from the one before.
import t from 'tap'
import { randomUUID } from 'node:crypto'
import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { needsPostgres, startFleet } from '../support/fleet.js'
import { tempFolder } from '../support/folders.js'
import { repository } from '../support/repository.js'
import { standIn } from '../support/stand-in.js'
import { until } from '../support/wait.js'

t.test('a task that waits for its machine', needsPostgres(), async (t) => {
  const notified = []
  const hook = await standIn(t, async (request, response) => (notified.push(await json(request)), response.end()))
  const { members, query } = await startFleet(t, ['laptop', 'cloud'], { flags: { notifyUrl: `${hook.url}/hook` } })
  const [laptop, cloud] = members
  async function isSeen(away) {
    const { fleet } = await cloud.call('GET', '/v1/server')
    return fleet.members.some((member) => member.name === laptop.flags.machineName && !!member.away === away)
  }
  const isBack = () => until(() => isSeen(false), 'it to be back')
  /** Without the seconds that it takes to be missed. */
  async function cutOff() {
    laptop.link.refuse()
    await until(async () => (await laptop.request('GET', '/v1/fleet')).body.problem, 'it to notice')
    const backdate = `UPDATE members SET seen_at = now() - interval '1 minute' WHERE name <> 'cloud'`
    await until(() => query(backdate).then(() => isSeen(true)), 'it to be away')
  }
  const taken = () =>
    until(async () => (await query('SELECT FROM commands WHERE command IS NOT NULL')).length === 0, 'nothing to wait')

  // A checkout of this repository lasts for as long as the gate exists.
  const { root, git } = repository({ 'a.txt': 'one\n' })
  const [gate, reached] = ['gate', 'reached'].map((name) => join(tempFolder(), name))
  writeFileSync(join(root, '.git/info/attributes'), '* filter=slow\n')
  git('config', 'filter.slow.smudge', `touch ${reached}; while [ -e ${gate} ]; do sleep 0.05; done; cat`)
  const openGate = () => rmSync(gate, { force: true })
  t.teardown(openGate)

  async function plan(text, fields) {
    const task = { id: randomUUID(), machine: laptop.flags.machineName, agent: 'demo', cwd: root, text, ...fields }
    await cloud.call('POST', '/v1/sessions', task)
    return task
  }
  async function returnToCheckout() {
    rmSync(reached, { force: true })
    writeFileSync(gate, '')
    laptop.link.restore()
    await until(() => existsSync(reached), 'its checkout')
  }
  const statusAt = async (server, { id }) => (await server.request('GET', `/v1/sessions/${id}`)).status
  await isBack()

  await t.test('outlasts a stop in mid-checkout and a new name, with its link, and a refusal is told', async (t) => {
    await cutOff()
    const task = await plan('echo once', { worktree: true, trust: true })
    const lost = await plan('Lost', { cwd: join(root, 'gone') })
    const token = (await cloud.call('POST', `/v1/sessions/${task.id}/shares`, {})).link.split('#share=')[1]
    t.match(await cloud.call('GET', `/v1/search?q=once&session=${task.id}`), { results: [{ type: 'title' }] })
    await returnToCheckout()
    await until(() => notified.some(({ kind, sessionId }) => kind === 'failed' && sessionId === lost.id), 'the refusal')
    t.match(await laptop.request('GET', `/v1/sessions/${task.id}`), { body: { code: 'being_made', retry: true } })
    await laptop.stop()
    openGate()
    await laptop.start({ machineName: 'notebook' })
    await Promise.all([taken(), isBack()])

    const prompts = async () => (await laptop.transcript(task.id)).filter(({ type }) => type === 'user_message')
    await until(async () => (await prompts()).length > 0, 'its turn')
    t.match(await cloud.request('POST', '/v1/sessions', task), { status: 201, body: { branch: /echo-once/ } })
    t.match(await prompts(), { length: 1, 0: { text: 'echo once' } })
    const viewer = await cloud.attach(task.id, {}, token)
    await viewer.sees({ type: 'user_message', text: 'echo once' })
    viewer.ws.close()
  })

  await t.test('stays deleted, whether that was in mid-checkout or on the machine itself', async (t) => {
    await cutOff()
    const [halfMade, ran] = [await plan('echo never', { worktree: true, trust: true }), await plan('echo ran')]
    // A device that reaches the machine repeats its request there.
    await laptop.call('POST', '/v1/sessions', ran)
    await laptop.call('DELETE', `/v1/sessions/${ran.id}`)
    await returnToCheckout()
    await until(async () => (await statusAt(cloud, ran)) === 404, 'the deletion to spread')
    await isBack()
    await cutOff()
    t.equal((await cloud.request('DELETE', `/v1/sessions/${halfMade.id}`)).status, 202)
    laptop.link.restore()
    await until(async () => (await query('SELECT FROM deletions WHERE owed')).length === 0, 'it to hear of that')
    openGate()
    await until(() => !git('branch').includes('echo-never'), 'its worktree to go')
    await taken()
    t.same([await statusAt(laptop, halfMade), await statusAt(laptop, ran)], [404, 404])
    await until(async () => (await statusAt(cloud, halfMade)) === 404, 'no copy')
  })
})
