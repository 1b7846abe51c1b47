import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { Rings } from '#plugins/transcript-storage/ring.js'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import { tempFolder } from '../support/folders.js'
import { reply, storeSession } from '../support/logs.js'

const FULL = { status: 429, body: { code: 'queue_full' } }
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n))

/** A reply that takes exactly so many bytes once it is logged at `pos`. */
const replyOf = (bytes, pos) => reply('x'.repeat(bytes - JSON.stringify(reply('', { pos, ts: Date.now() })).length))

/** The id of a session that has these events after its anchor, and that the server has not loaded yet. */
async function stored(server, events) {
  const storage = openStorage(server.data, { mayMigrate: false })
  return (await storeSession(storage, events).finally(storage.close)).id
}

async function replayOf(server, events) {
  const { envelopes, ws } = await server.attach(await stored(server, events))
  ws.close()
  const { oldest, truncated } = envelopes[0]
  return { oldest, truncated }
}

async function replayHolds(t, server, events) {
  t.same(await replayOf(server, events), { oldest: 2, truncated: false })
  t.same(await replayOf(server, [...events, reply('One more')]), { oldest: 3, truncated: true })
}

export const SESSIONS = {
  async 'Queued messages'(t, limit, server) {
    const { id, client } = await server.working()
    const replies = await Promise.all(times(limit, () => client.send('wait')))
    t.ok(replies.every(({ type }) => type === 'ack'))
    t.match(await server.command(id, { type: 'send', id: 'extra', text: 'x' }), FULL)
  },
  async 'Queued text'(t, limit, server) {
    const { id } = await server.working()
    const send = (name, length) => server.command(id, { type: 'send', id: name, text: 'x'.repeat(length) })
    for (const name of 'abcd') t.match(await send(name, limit / 4), { status: 200 })
    t.match(await send('extra', 1), FULL)
  },
  async 'A logged event'(t, limit, server) {
    const [, at, past] = await server.transcript(await stored(server, [replyOf(limit, 2), replyOf(limit + 1, 3)]))
    t.same([at.full, past.full.bytes], [undefined, limit + 1])
  },
  'Events in a replay, `--ring-events`': (t, limit, server) =>
    replayHolds(
      t,
      server,
      times(limit, () => reply('a')),
    ),
  'Bytes in a replay, `--ring-bytes`': (t, limit, server) =>
    replayHolds(
      t,
      server,
      times(1024, (n) => replyOf(limit / 1024, n + 2)),
    ),
  'Replays held in memory'(t, limit) {
    const rings = new Rings({ events: Infinity, bytes: Infinity })
    function hold(id, bytes) {
      rings.open(id, () => 1)
      rings.update(id, (ring) => ring.prepend(new Uint8Array(bytes)))
    }
    hold('old', limit - 1)
    hold('newer', 1)
    t.ok(rings.peek('old'))
    hold('newest', 1)
    t.notOk(rings.peek('old'))
  },
  async 'Folders listed in a folder'(t, limit, server) {
    const path = tempFolder()
    times(limit + 1, (n) => mkdirSync(join(path, `${n + 1}`)))
    const { folders } = await server.call('GET', `/v1/folders?${new URLSearchParams({ path })}`)
    t.same([folders.length, folders.at(-1).name], [limit, `${limit}`])
  },
  async 'Recent folders'(t, limit, server) {
    const made = []
    for (let n = 0; n <= limit; n++) made.unshift((await server.createSession()).cwd)
    const { folders } = await server.call('GET', '/v1/recent-folders')
    t.same(
      folders.map(({ path }) => path),
      made.slice(0, limit),
    )
  },
}
