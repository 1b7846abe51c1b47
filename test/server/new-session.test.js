import { randomUUID } from 'node:crypto'
import t from 'tap'
import { tempFolder } from '../support/folders.js'
import { CONTROLS } from '../support/puppet.js'
import { startServer } from '../support/server.js'

const controls = { ...CONTROLS, modes: [...CONTROLS.modes, { id: 'everything', label: 'Allow everything' }] }
const server = await startServer(t, { onPuppet: (puppet) => puppet.say({ type: 'ready', controls }) })

t.test('a request with an id makes one session, however and whenever it is repeated', async (t) => {
  const request = { id: '../any text', cwd: tempFolder() }
  const [first, second] = await Promise.all([server.createSession(request), server.createSession(request)])
  await server.restart('SIGKILL')
  t.same([second, await server.createSession(request)], [first, first])
  t.match(first.id, /^[0-9a-f-]{36}$/)
  t.equal((await server.call('GET', '/v1/sessions')).sessions.length, 1)

  const other = await server.request('POST', '/v1/sessions', { ...request, agent: 'demo' })
  t.match(other, { status: 409, body: { code: 'id_in_use' } })
  const id = randomUUID()
  t.equal((await server.createSession({ id })).id, id)
})

t.test('a mode is offered to the next session in its folder only if it asks', async (t) => {
  const { client, session } = await server.working()
  async function offeredAfter(mode) {
    await client.command({ type: 'configure', mode })
    const { last } = await server.call('GET', `/v1/folders?path=${session.cwd}`)
    const { folders } = await server.call('GET', '/v1/recent-folders')
    return [last.mode, folders.find(({ path }) => path === session.cwd).mode]
  }
  t.strictSame(await offeredAfter('plan'), ['plan', 'plan'])
  t.strictSame(await offeredAfter('everything'), [undefined, undefined])
})
