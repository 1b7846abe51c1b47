// When SQLite moves rows between pages it leaves copies behind, which `secure_delete` does not reach.
import { DatabaseSync } from '@photostructure/sqlite'
import fc from 'fast-check'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { openStorage } from '#plugins/transcript-storage/storage.js'
import { tempFolder } from '../support/folders.js'
import { reply, storeSession } from '../support/logs.js'

t.test('sessions that grew side by side leave no copy in the database file, and the others stay whole', async (t) => {
  const data = tempFolder()
  const file = join(data, 'holdfast.db')
  const storage = openStorage(data, { mayMigrate: true })
  t.teardown(storage.close)
  const sessions = await Promise.all(Array.from({ length: 30 }, () => storeSession(storage)))
  const said = sessions.map(() => [])
  const lengths = fc.sample(fc.integer({ min: 1, max: 300 }), { seed: 1, numRuns: 9000, unbiased: true })
  function say(n) {
    const [session, text] = [sessions[n], `secret-${n}. `.repeat(lengths.pop())]
    said[n].push(text)
    const events = [reply(text, { pos: ++session.head, ts: 1 })]
    const record = { session: { ...session, preview: text.slice(0, lengths.pop()) }, work: {}, pins: [], active: false }
    return storage.commit({ ...record, events, amendments: [], keys: [], agentIds: [] })
  }
  const [gone, kept] = [0, 1].map((odd) => [...sessions.keys()].filter((n) => n % 2 === odd))
  for (let round = 0; round < 60; round++) await Promise.all([...gone, ...kept].map(say))

  for (const n of gone) {
    await storage.eraser.remove(sessions[n].id)
    let wiped = false
    const wiping = storage.eraser.wipe().finally(() => (wiped = true))
    for (let round = 0; round < 10 && !wiped; round++) await Promise.all(kept.map(say))
    await wiping
    t.notOk(readFileSync(file).includes(`secret-${n}.`))
  }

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
})
