import { DatabaseSync } from '@photostructure/sqlite'
import fc from 'fast-check'
import { spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import { tempFolder } from '../support/folders.js'
import { bytesOf, filesIn, filesWith } from '../support/live-files.js'
import { reply, storeSession } from '../support/logs.js'
import { needs } from '../support/programs.js'
import { holdfast, startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const vacuumPid = () => Number(spawnSync('pgrep', ['-P', process.pid, '-f', 'vacuum-process']).stdout)

// When SQLite moves rows between pages it leaves copies behind, which `secure_delete` does not reach.
t.test(
  'stray copies are cleared at a quiet moment, after a restart too, and a write does not wait for that',
  needs('pgrep', 'procps'),
  async (t) => {
    const data = tempFolder()
    const file = join(data, 'holdfast.db')
    let storage = openStorage(data, { mayMigrate: true })
    t.teardown(() => storage.close())
    const sessions = await Promise.all(Array.from({ length: 30 }, () => storeSession(storage)))
    const said = sessions.map(() => [])
    // Few layouts leave a copy. If SQLite or the format changes this one, find another seed.
    const lengths = fc.sample(fc.integer({ min: 1, max: 300 }), { seed: 7, numRuns: 9000, unbiased: true })
    function say(n) {
      const [session, text] = [sessions[n], `secret-${n}. `.repeat(lengths.pop())]
      said[n].push(text)
      const events = [reply(text, { pos: ++session.head, ts: 1 })]
      const record = {
        session: { ...session, preview: text.slice(0, lengths.pop()) },
        work: {},
        pins: [],
        active: false,
      }
      return storage.commit({ ...record, events, amendments: [], keys: [], agentIds: [] })
    }
    await storeSession(
      storage,
      Array.from({ length: 1000 }, () => reply('ballast '.repeat(1000))),
    )
    const [gone, kept] = [0, 1].map((odd) => [...sessions.keys()].filter((n) => n % 2 === odd))
    for (let round = 0; round < 60; round++) await Promise.all([...gone, ...kept].map(say))

    const deleted = []
    const hasStrays = () => deleted.some((n) => filesWith(data, `secret-${n}.`).length > 0)
    for (const n of gone) {
      await storage.eraser.remove(sessions[n].id)
      t.equal(await storage.eraser.wipe(), true)
      deleted.push(n)
      if (hasStrays()) break
    }
    t.ok(hasStrays(), 'this is a case that only a rewrite clears')

    storage.close()
    storage = openStorage(data, { mayMigrate: true, quietMs: 100, warn: (error) => t.error(error) })
    await storage.eraser.wipe()
    // Stopped, it would never finish.
    const stopped = await until(vacuumPid, 'the rewrite to start')
    process.kill(stopped, 'SIGSTOP')
    await say(kept[0])
    // If it had already committed, nothing has ended it.
    spawnSync('kill', ['-CONT', stopped])
    await until(() => !hasStrays() && !vacuumPid(), 'the next try')

    for (const n of kept) {
      const entries = await storage.log.read(sessions[n].id, { from: 2, to: sessions[n].head, bytes: Infinity })
      t.strictSame(
        entries.map((entry) => JSON.parse(Buffer.from(entry)).text),
        said[n],
      )
    }
    const db = new DatabaseSync(file)
    t.equal(db.prepare('PRAGMA integrity_check').get().integrity_check, 'ok')
    db.close()
  },
)

t.test('a deletion during a backup says that it waits, keeps its id, and finishes by itself', async (t) => {
  const server = await startServer(t)
  const { id, agent, client } = await server.working()
  await agent.text('xyzzy')
  await client.sees({ text: 'xyzzy' })
  mkdirSync(agent.start.folder, { recursive: true })
  writeFileSync(join(agent.start.folder, 'notes'), 'xyzzy')
  await server.call('GET', '/v1/search?q=xyzzy')
  const backup = new DatabaseSync(join(server.data, 'holdfast.db'), { readOnly: true })
  backup.exec('BEGIN; SELECT count(*) FROM events')

  t.match(await server.request('DELETE', `/v1/sessions/${id}`), { status: 202, body: { code: 'database_in_use' } })
  t.match(await server.request('GET', `/v1/sessions/${id}`), { status: 404 })
  t.same(await server.call('GET', '/v1/search?q=xyzzy'), { results: [] })
  const storage = openStorage(server.data, { mayMigrate: false })
  t.teardown(storage.close)
  await t.rejects(storeSession(storage, [], { id }), { code: 'id_in_use', retry: true })

  backup.exec('COMMIT')
  backup.close()
  await until(async () => !(await storage.eraser.pending(id)), 'the wipe')
  t.same([filesWith(server.data, 'xyzzy'), existsSync(agent.start.folder)], [[], false])
  await t.resolves(storeSession(storage, [], { id }))
})

t.test("a deletion from the app also clears the command line's copy of the list", async (t) => {
  const server = await startServer(t)
  const [{ id }, other] = await Promise.all([0, 1].map(() => server.createSession()))
  await server.command(id, { type: 'configure', id: 'rename', title: 'xyzzy' })
  t.match((await holdfast(['list', '--data', server.data])).stdout, 'xyzzy')
  await server.call('DELETE', `/v1/sessions/${id}`)
  t.same([filesWith(server.data, 'xyzzy'), filesWith(server.data, id)], [[], []])
  await server.stop()
  t.match((await holdfast(['list', '--data', server.data])).stdout, other.id.slice(0, 8))
})

t.test('an upload that a kill cut short is swept, and the disk figures add up to the data folder', async (t) => {
  const server = await startServer(t)
  const { id } = await server.createSession()
  const blobs = join(server.data, 'blobs', id)
  const upload = (body) => server.fetch(`/v1/sessions/${id}/blobs`, { method: 'POST', body, duplex: 'half' })
  const { blob } = await (await upload('k'.repeat(1000))).json()
  const endless = upload(new ReadableStream({ start: (stream) => stream.enqueue(new Uint8Array(1e5)) })).catch(() => {})
  await until(() => readdirSync(blobs).length === 2, 'the upload to begin')
  await server.restart('SIGKILL')
  await endless
  await until(() => readdirSync(blobs).length === 1, 'the sweep')
  t.same(readdirSync(blobs), [blob])

  const folders = { [`agent-files/${id}/deep`]: 20_000, [`review/${id}`]: 300_000, 'before-restore-2027-01-01': 4000 }
  for (const [folder, bytes] of Object.entries(folders)) {
    mkdirSync(join(server.data, folder), { recursive: true })
    writeFileSync(join(server.data, folder, 'file'), Buffer.alloc(bytes))
  }
  const { sessions, other, total } = await server.call('GET', '/v1/disk')
  t.equal(Math.floor(sessions[0].bytes / 1000), 321)
  t.match(
    other.find(({ name }) => name.startsWith('before')),
    { bytes: 4000 },
  )
  t.equal(total, bytesOf(filesIn(server.data)))
  t.match(await (await server.fetch('/metrics')).text(), `holdfast_disk_bytes{part="sessions"} ${sessions[0].bytes}`)
})
