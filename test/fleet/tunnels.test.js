import t from 'tap'
import { once } from 'node:events'
import { buffer } from 'node:stream/consumers'
import { Tunnels } from '#plugins/fleet/writing/tunnels.js'
import { needsPostgres, startFleet } from '../support/fleet.js'
import { until } from '../support/wait.js'

t.test(
  "a slow reader gets the end, though its last credit finds the writer's side gone",
  needsPostgres(),
  async (t) => {
    const { query } = await startFleet(t, ['tables'])
    /** A member that takes its packets only when it is told to. */
    function member(id, accept) {
      let wake, taken
      const watched = (sql, values) =>
        query(sql, values).finally(() => sql.includes('DELETE') && setImmediate(() => taken()))
      const tunnels = new Tunnels({ id, query: watched, on() {}, listen: (_, listener) => (wake = listener) }, accept)
      t.teardown(() => tunnels.close())
      async function take(kind) {
        const waiting = () => query('SELECT FROM packets WHERE recipient = $1 AND kind = $2', [id, kind])
        await until(async () => (await waiting()).length > 0, `a packet of kind ${kind}`)
        await new Promise((resolve) => ((taken = resolve), wake()))
      }
      return { tunnels, take }
    }

    let written
    const writer = member('writer', (socket) => (written = socket.resume()))
    const reader = member('reader')
    const read = reader.tunnels.connect('writer', Buffer.alloc(0))
    await writer.take('open')
    written.write(Buffer.alloc(600_000))
    await reader.take('data')
    const start = read.read(590_000)
    await once(written.end(), 'close')
    await reader.take('close')
    await writer.take('credit')
    await reader.take('close')
    t.equal(start.length + (await buffer(read)).length, 600_000)
  },
)
