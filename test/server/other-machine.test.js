import t from 'tap'
import { openStorage } from '#plugins/transcript-storage/index.js'
import { registeredRoutes } from '../../scripts/openapi/routes.js'
import { tempFolder } from '../support/folders.js'
import { reply, storeSession } from '../support/logs.js'
import { startServer } from '../support/server.js'

// A data folder that was restored on a host of another name, and that also holds a session of a third machine.
const data = tempFolder()
const storage = openStorage(data, { mayMigrate: true })
await storage.keyValues('server').set('machine', 'old-host')
const store = (machine) =>
  storeSession(storage, [reply('Stored words')], { machine, agent: 'puppet', cwd: tempFolder() })
const [own, foreign] = [await store('old-host'), await store('elsewhere')]
storage.close()
const server = await startServer(t, { data, flags: { terminal: true } })

t.test("another machine's session can be read, and every route that would change it refuses", async (t) => {
  const routes = (await registeredRoutes()).filter(
    ({ method, url }) => method !== 'HEAD' && url.includes('/sessions/:id'),
  )
  const served = []
  for (const { method, url, wsHandler } of routes) {
    const path = `${url.replace(':id', foreign.id)}?path=a&to=2&side=before`
    const body =
      method === 'POST'
        ? JSON.stringify({ type: 'send', id: 'a', text: 'Hello', action: 'commit', port: 3000 })
        : undefined
    const answer = wsHandler
      ? await server.socket(path).catch(({ code }) => code)
      : await (await server.fetch(path, { method, body, headers: { 'content-type': 'application/json' } })).text()
    if (!String(answer).includes('other_machine')) served.push(`${method} ${url.replace('/v1/sessions/', '')}`)
  }
  t.ok(routes.length > 15)
  t.same(served.sort(), [
    'DELETE :id/shares/:share',
    'GET :id',
    'GET :id/blobs/:blob',
    'GET :id/export',
    'GET :id/outline',
    'GET :id/shares',
    'GET :id/socket',
    'GET :id/transcript',
    'POST :id/shares',
  ])
  const upload = await server.fetch(`/v1/sessions/${foreign.id}/blobs`, { method: 'POST', body: Buffer.alloc(10e6) })
  t.match(await upload.json(), { code: 'other_machine' }, 'a client that is still sending gets to read why')
  t.match(await server.transcript(foreign.id), [{ type: 'session_init' }, { text: 'Stored words' }])
  t.same([await server.session(foreign.id), server.puppets], [foreign, []])
})

t.test("a restored folder's own sessions go on under the name they had", async (t) => {
  const client = await server.attach(own.id)
  t.match(await client.send('Hello'), { type: 'ack' })
  await (await server.puppet(own)).take()
  t.equal((await server.createSession()).machine, 'old-host')
})
