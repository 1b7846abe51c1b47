import { once } from 'node:events'
import { connect } from 'node:net'
import { until } from '../support/wait.js'

const create = (server, id, body = {}) => server.request('POST', `/v1/sessions/${id}/shares`, body)

/** A shared session, which is deleted after the test with its links and viewers. */
async function shared(t, server) {
  const { id } = await server.createSession()
  t.teardown(() => server.call('DELETE', `/v1/sessions/${id}`))
  const token = (await create(server, id)).body.link.split('#share=')[1]
  return { id, token, watch: () => server.socket(`/v1/sessions/${id}/socket`, token) }
}

async function fill(session, count) {
  const viewers = await Promise.all(Array.from({ length: count }, session.watch))
  await until(() => viewers.every(({ envelopes }) => envelopes.length > 0), 'every replay')
}

export const SHARES = {
  async "Hours of a link's life"(t, limit, server) {
    const { id } = await shared(t, server)
    for (const hours of [limit, limit + 1, 0])
      t.equal((await create(server, id, { hours })).status, hours === limit ? 201 : 400)
  },
  async 'Links of a server'(t, limit, server) {
    const { id } = await shared(t, server)
    for (let links = 2; links < limit; links++) await create(server, id)
    t.match(
      [await create(server, id), await create(server, id)],
      [{ status: 201 }, { body: { code: 'too_many_shares' } }],
    )
  },
  async 'Viewers of a session'(t, limit, server) {
    const session = await shared(t, server)
    await fill(session, limit)
    t.equal(await (await session.watch()).closed, 4429)
    t.ok(await server.attach(session.id), 'the owner still gets in')
  },
  async 'Viewers of a server'(t, limit, server) {
    for (let viewers = 0; viewers < limit; viewers += 10) await fill(await shared(t, server), 10)
    t.equal(await (await (await shared(t, server)).watch()).closed, 4429)
  },
  async 'Requests under way for a link'(t, limit, server) {
    const { id, token } = await shared(t, server)
    // In one packet, they arrive together.
    const request = `GET /v1/sessions/${id}/blobs/x HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${token}\r\n\r\n`
    const connection = connect(server.flags.port, '127.0.0.1')
    t.teardown(() => connection.destroy())
    let answers = ''
    connection.on('data', (data) => (answers += data)).write(request.repeat(limit + 1))
    const statuses = () => answers.match(/(?<=HTTP\/1\.1 )\d+/g) ?? []
    await until(() => statuses().length > limit)
    t.same(statuses(), [...Array(limit).fill('404'), '429'])
  },
  async 'Frames from a viewer in a minute'(t, limit, server) {
    const viewer = await (await shared(t, server)).watch()
    for (let frames = 0; frames < limit; frames++) await once((viewer.ws.ping(), viewer.ws), 'pong')
    viewer.ws.ping()
    t.equal(await viewer.closed, 1006)
  },
}
