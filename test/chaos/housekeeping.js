// Deletes and backups, made while the faults go on.
import { randomUUID } from 'node:crypto'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import { tempFolder } from '../support/folders.js'
import { ENDLESS } from './agent.js'
import { signed } from './model.js'
import { digest } from './wire.js'

/** Repeats a request, as a client would, until the server has taken or refused it for good. */
const insist = (world, method, path, body) =>
  world.expect(5, `an answer to ${method} ${path}`, async () => {
    const answer = await world.server.request(method, path, body).catch(() => undefined)
    return answer && !answer.body?.retry && answer
  })

export async function deleteInMidTurn(world, random) {
  const id = randomUUID()
  const agent = random.pick(['puppet', 'claude'])
  const path = `/v1/sessions/${id}`
  const text = agent === 'claude' ? signed(ENDLESS, `doomed-${world.deleted.length}`) : ENDLESS
  world.deleted.push({ id })
  await insist(world, 'POST', '/v1/sessions', { id, agent, cwd: tempFolder() })
  await insist(world, 'POST', `${path}/commands`, { type: 'send', id: 'doomed', text })
  await random.pause(2500)
  await insist(world, 'DELETE', path)
}

/** Notes each session's newest event in the backup, and how far a device had seen before it began. */
export async function backUp({ disk, witness, backups }) {
  const seen = witness.chats.map(({ id, view }) => ({ session: id, seen: view.head }))
  const target = join(tempFolder(), 'backup')
  const { code, stderr } = await disk.holdfast(['backup', target])
  if (code !== 0) return void backups.push(...seen.map((each) => ({ ...each, failure: stderr })))
  const storage = openStorage(target, { mayMigrate: false })
  for (const each of seen) {
    const { head } = (await storage.sessions.get(each.session)).session
    const newest = await storage.log.event(each.session, head)
    const failure = (await storage.log.whole(each.session, newest)).full && 'a blob is missing'
    backups.push({ ...each, head, digest: digest(newest), failure })
  }
  storage.close()
  await rm(target, { recursive: true })
}
