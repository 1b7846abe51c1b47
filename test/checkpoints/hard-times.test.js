import { spawn, spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import t from 'tap'
import { tempFolder } from '../support/folders.js'
import { bareEnv } from '../support/server.js'
import { needsSmallDisk, smallDisk } from '../support/small-disk.js'
import { contents, open, OWNER } from './support.js'

const CHILD = fileURLToPath(new URL('child.js', import.meta.url))
const CRASH = fileURLToPath(new URL('crash.js', import.meta.url))

function startChild(t, data, under = []) {
  const [program, ...args] = [...under, process.execPath, CHILD, data]
  const child = spawn(program, args, { env: bareEnv(), stdio: ['ignore', 'inherit', 'inherit', 'ipc'] })
  const exited = once(child, 'exit')
  const kill = () => (child.kill('SIGKILL'), exited)
  t.teardown(kill)
  async function call(...request) {
    child.send(request)
    const [{ result, error }] = await once(child, 'message')
    if (error) throw Object.assign(new Error(error.message), error)
    return result
  }
  return { call, kill }
}

/** Runs a job in a process that is killed as it calls `fs[name]` on a path with this ending. */
function crash(data, [job, ...args], name, ending) {
  const order = JSON.stringify({ data, job, args, name, ending })
  const { signal, stderr } = spawnSync(process.execPath, [CRASH, order], { env: bareEnv(), encoding: 'utf8' })
  if (signal !== 'SIGKILL') throw new Error(`There was no such moment. ${stderr}`)
}

function fill(folder, count, content) {
  for (let n = 0; n < count; n++) fs.writeFileSync(join(folder, String(n).padStart(3, '0')), content(n))
}

t.test('kill -9 in mid-snapshot leaves the earlier ones, and no garbage', async (t) => {
  const [data, folder] = [tempFolder(), tempFolder()]
  const child = startChild(t, data)
  const { id } = await child.call('take', OWNER, folder)
  fill(folder, 24, () => randomBytes(500_000))
  await child.kill()
  crash(data, ['takeStep', 'cut', folder], 'openSync', '/016')
  t.ok(fs.statSync(join(data, 'checkpoints/snapshots.db-wal')).size > 3e6, 'it had written part')
  const snapshots = open(t, { data })
  t.equal(await snapshots.usage('cut'), 0)
  t.ok((await snapshots.usage()) < 50_000)
  t.equal((await snapshots.compare(id)).length, 24)
})

t.test('kill -9 in mid-rewind is rolled back or finished, and reported', async (t) => {
  const [data, folder] = [tempFolder(), tempFolder()]
  let child = startChild(t, data)
  fill(folder, 200, (n) => `old ${n}`)
  const [start, { id: before }] = [contents(folder), await child.call('take', OWNER, folder)]
  fill(folder, 200, (n) => `new ${n}`)
  const [end, { id: after }] = [contents(folder), await child.call('take', OWNER, folder)]
  const rewind = ['rewind', OWNER, [{ before, after }], { note: 'request 1' }]
  const text = (name) => fs.readFileSync(join(folder, name), 'utf8')

  await child.kill()
  crash(data, rewind, 'openSync', '-100')
  t.equal(fs.readdirSync(folder).length, 300, 'it had staged half')
  child = startChild(t, data)
  const [first, ...others] = await child.call('recover')
  t.match(first, { owner: OWNER, note: 'request 1', state: 'rolled_back' })
  t.strictSame([contents(folder), others], [end, []])
  await child.call('acknowledge', first)

  await child.kill()
  crash(data, rewind, 'renameSync', '-100')
  t.same([text('000'), text('199')], ['old 0', 'new 199'], 'it was half done')
  fs.writeFileSync(join(folder, '199'), 'edited while the server was down')
  const mine = { 199: contents(folder)[199] }
  const snapshots = open(t, { data })
  const [second] = await snapshots.recover()
  t.strictSame([second.state, second.unrestored, contents(folder)], ['finished', ['199'], { ...start, ...mine }])
  t.strictSame(await snapshots.recover(), [second], 'it is reported until it is acknowledged')
  await snapshots.acknowledge(second)
  t.strictSame(await snapshots.recover(), [])
  await snapshots.rewind(OWNER, [second], { force: true })
  t.strictSame(contents(folder), end, 'and can be undone')
})

t.test('a full disk fails a job whole, and it works once there is room', needsSmallDisk(), async (t) => {
  const disk = await smallDisk(undefined, 24)
  const { call, kill } = startChild(t, disk.data, disk.under)
  t.teardown(() => kill().then(() => disk.end()))
  const folder = join(disk.path, 'work')
  const seen = disk.outside(folder)
  fs.mkdirSync(seen)
  fill(seen, 4, () => randomBytes(300_000))
  const [start, { id: before }] = [contents(seen), await call('take', OWNER, folder)]
  fill(seen, 4, () => 'short')
  const [end, { id: after }] = [contents(seen), await call('take', OWNER, folder)]
  const rewind = () => call('rewind', OWNER, [{ before, after }])

  function fillBut(room) {
    fs.writeFileSync(join(seen, '../room'), Buffer.alloc(room))
    disk.fill()
    fs.rmSync(join(seen, '../room'))
  }

  for (const room of [0, 700_000]) {
    fillBut(room)
    await t.rejects(rewind(), { code: 'disk_full' })
    t.strictSame([contents(seen), await call('recover')], [end, []])
    disk.free()
  }
  await rewind()
  t.ok(JSON.stringify(contents(seen)) === JSON.stringify(start))

  fill(seen, 8, () => randomBytes(300_000))
  disk.fill()
  await t.rejects(call('take', OWNER, folder), { code: 'disk_full' })
  disk.free()
  await call('take', OWNER, folder)
  fs.writeFileSync(join(seen, '../reserve'), Buffer.alloc(6_000_000))
  disk.fill()
  await t.rejects(call('free', OWNER), { code: 'disk_full' })
  fs.rmSync(join(seen, '../reserve'))
  t.strictSame(await call('free', OWNER), { pending: false })
  t.ok(disk.freeBytes() > 6_000_000 + 12 * 300_000 - 100_000, 'its twelve large files are given back')
  disk.free()
  t.equal((await call('compare', (await call('take', OWNER, folder)).id)).length, 0)
})
