import { execFileSync } from 'node:child_process'
import { statSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { bareEnv } from '../support/server.js'
import { needsSmallDisk, smallDisk } from '../support/small-disk.js'
import { until } from '../support/wait.js'

const MB = 1024 * 1024

/** Runs a function in a process that sees the disk. It is given the open storage, and its result comes back. */
function withStorage(disk, job, input) {
  const code = `
    import { openStorage } from '${import.meta.resolve('#plugins/transcript-storage/sqlite/storage.js')}'
    import { reply, storeSession } from '${import.meta.resolve('../support/logs.js')}'
    const storage = openStorage('${disk.data}', { mayMigrate: false })
    const result = await (${job})({ storage, reply, storeSession }, ${JSON.stringify(input)})
    storage.close()
    console.log(JSON.stringify(result))`
  const [program, ...args] = [...disk.under, process.execPath, '--input-type=module', '-e', code]
  return JSON.parse(execFileSync(program, args, { env: bareEnv(), encoding: 'utf8' }))
}

t.test(
  "a full disk takes a Stop's backlog, lets the server start, and is freed by deleting",
  needsSmallDisk(),
  async (t) => {
    const disk = await smallDisk(t)
    const server = await disk.startServer()
    const reserved = () => statSync(disk.outside(join(disk.data, 'reserve'))).size
    const whole = reserved()
    const [stopped, other] = [await server.createSession(), await server.createSession()]
    await server.stop()
    const old = withStorage(disk, async ({ storage, reply, storeSession }) => {
      const events = Array.from({ length: 4000 }, () => reply('old '.repeat(2500)))
      return (await storeSession(storage, events)).id
    })

    disk.fill()
    const backlog = async ({ storage, reply }, [stopped, other]) => {
      async function say(id, length, urgent) {
        const record = await storage.sessions.get(id)
        const events = [reply('x'.repeat(length), { pos: ++record.session.head, ts: 1 })]
        await storage.commit({ ...record, events, amendments: [], keys: [], agentIds: [], urgent })
      }
      const refusals = new Set()
      for (let step = 0; step < 400; step++) {
        const waiting = say(other, 10_000).catch(({ code }) => refusals.add(code))
        await Promise.all([waiting, say(stopped, step % 2 ? 10_000 : 30_000, true)])
      }
      return [...refusals]
    }
    t.same(withStorage(disk, backlog, [stopped.id, other.id]), ['disk_full'])

    disk.fill()
    await server.start()
    t.match([await server.session(stopped.id), await server.session(other.id)], [{ head: 401 }, { head: 1 }])
    disk.fill()
    t.ok(reserved() < whole - 8 * MB)
    t.match(await server.request('DELETE', `/v1/sessions/${old}`), { status: 204 })
    t.match(await server.command(other.id, { type: 'configure', id: 'rename', title: 'Room' }), { status: 200 })
    await until(() => reserved() === whole, 'the reserve to be whole again')
    t.ok(disk.freeBytes() > 10 * MB)
  },
)
