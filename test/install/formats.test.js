import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { MIGRATIONS } from '#plugins/transcript-storage/sqlite/format.js'
import { tempFolder } from '../support/folders.js'
import { holdfast, startServer } from '../support/server.js'

// Later versions may add fields, so what is expected must be there, but need not be all.
for (let format = 1; format <= MIGRATIONS.length; format++) {
  t.test(`a data folder of format ${format} opens`, async (t) => {
    const fixture = join(import.meta.dirname, `../fixtures/format-${format}`)
    const { token, devices, finished, archived, waiting } = JSON.parse(readFileSync(join(fixture, 'expected.json')))
    const data = tempFolder()
    cpSync(join(fixture, 'data'), data, { recursive: true })
    const server = await startServer(t, { data, args: [], token })
    const blob = ({ session }, id) => server.fetch(`/v1/sessions/${session.id}/blobs/${id}`)

    await t.test('with its devices, settings and trusted folders', async (t) => {
      t.hasStrict(await server.call('GET', '/v1/devices'), { devices, current: 'phone' })
      t.equal((await server.attach(finished.session.id)).envelopes[0].oldest, finished.session.head - 2)
      t.hasStrict(await server.call('GET', '/v1/folders?path=/'), { trusted: true, last: { agent: 'demo' } })
    })

    await t.test('with its transcripts, stamps and blobs', async (t) => {
      for (const { session, events } of [finished, archived]) {
        t.hasStrict(await server.session(session.id), session)
        t.hasStrict(await server.transcript(session.id), events)
      }
      t.hasStrict(await server.call('GET', '/v1/sessions?archived=true'), { sessions: [archived.session] })
      const inbox = (await server.call('GET', '/v1/sessions?inbox=true')).sessions.map(({ id }) => id)
      t.equal(inbox.includes(finished.session.id), format > 1, 'an upgrade makes no old session unread')
      const outcomePos = finished.events.findLast(({ type }) => type === 'turn_end').pos
      t.hasStrict(await server.session(finished.session.id), { outcome: 'done', outcomePos })
      t.equal(await (await blob(finished, finished.events[1].attachments[0].blob)).text(), 'Some notes')
      t.match(await (await blob(archived, archived.events[1].full.blob)).json(), { text: /long ending$/ })
      t.hasStrict(await server.call('GET', '/v1/search?q=cafe'), { results: [{ sessionId: finished.session.id }] })
    })

    await t.test('a command that was taken then is not taken again', async (t) => {
      const { id, head } = finished.session
      t.hasStrict(await server.command(id, { type: 'send', id: 'first', text: 'Again' }), { body: { eventPos: 2 } })
      t.equal((await server.session(id)).head, head)
    })

    await t.test('the open approval of an agent that is gone is cancelled, and the queued message runs', async (t) => {
      const { id } = waiting.session
      const client = await server.attach(id)
      await client.status('idle')
      const events = await server.transcript(id)
      t.hasStrict(events, waiting.events)
      t.equal(events.find(({ type }) => type === 'approval_request').stamp.outcome, 'cancelled')
      t.ok(client.session.queueHeld)
      await client.command({ type: 'resume_queue' })
      await client.sees({ type: 'turn_end', reason: 'done' })
      t.match(client.events.findLast(({ type }) => type === 'assistant_text').text, 'from the queue')
    })
  })
}

t.test('a damaged data folder of format 1 is not upgraded until it has been repaired', async (t) => {
  const fixture = join(import.meta.dirname, '../fixtures/format-1')
  const { token, finished } = JSON.parse(readFileSync(join(fixture, 'expected.json')))
  const data = tempFolder()
  cpSync(join(fixture, 'data'), data, { recursive: true })
  const content = readFileSync(join(data, 'holdfast.db'))
  const page = content.lastIndexOf('"type":"turn_end"') & -4096
  writeFileSync(join(data, 'holdfast.db'), content.fill(0, page, page + 4096))

  t.match(await holdfast(['serve', '--data', data, '--port', '0']), { code: 1, stderr: 'run `holdfast repair`' })
  t.match(await holdfast(['repair', '--data', data]), { code: 0, stdout: 'Saved 3 sessions. Lost:' })
  const server = await startServer(t, { data, args: [], token })
  t.equal((await server.transcript(finished.session.id)).length, finished.events.length)
})
