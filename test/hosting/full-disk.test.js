import { rmSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { needsSmallDisk, smallDisk } from '../support/small-disk.js'
import { until } from '../support/wait.js'

t.test('the command line finds a server that starts on a full disk, and stops it', needsSmallDisk(), async (t) => {
  const disk = await smallDisk(t, 32)
  const server = await disk.startServer()
  const { id, agent } = await server.working()
  const restarts = {
    'after a crash': () => server.kill(),
    'after a stop': () => server.stop(),
    'with no room kept from the last run': async () => {
      await server.stop()
      rmSync(disk.outside(join(disk.data, 'server.json.new')))
    },
  }
  for (const [when, end] of Object.entries(restarts)) {
    await end()
    disk.fill()
    await server.start()
    t.match(await disk.holdfast(['list']), { code: 0, stdout: id.slice(0, 8), stderr: /^$/ }, when)
  }
  disk.fill()
  t.match(await disk.holdfast(['stop']), { code: 0, stdout: 'Stopped the server and its agents' })
  await until(() => agent.gone)

  disk.fill()
  t.match(await disk.holdfast(['start'], { ...server.env, HOLDFAST_PORT: '0' }), { code: 0 })
  t.match(await disk.holdfast(['delete', id, '--yes']), { code: 0 })
})
