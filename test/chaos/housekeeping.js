// Deletes and backups, made while the faults go on.
import { randomUUID } from 'node:crypto'
import { mkdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import { tempFolder } from '../support/folders.js'
import { ENDLESS } from './agent.js'
import { signed } from './model.js'
import { digest } from './wire.js'

/**
 * Repeats a request through any server, as a client would, until it is taken or refused for good. Only its `owner` can
 * say that there is no such session: the others may not have had its copy yet.
 */
const insist = (owner, world, random) => (method, path, body) =>
  world.expect(5, `an answer to ${method} ${path}`, async () => {
    const server = random.pick(world.servers)
    const answer = await server.request(method, path, body).catch(() => undefined)
    return answer && !answer.body?.retry && (answer.status !== 404 || server === owner) && answer
  })

/** Starts a turn in a new session, and resolves with a function that deletes it. Its folder's name is a `word` to search for. */
export async function doomSession(owner, world, random) {
  const request = insist(owner, world, random)
  const id = randomUUID()
  const word = `doomed${id.slice(0, 8)}`
  const cwd = join(tempFolder(), word)
  const agent = random.pick(['puppet', 'claude'])
  const path = `/v1/sessions/${id}`
  const text = agent === 'claude' ? signed(ENDLESS, `doomed-${world.deleted.length}`) : ENDLESS
  const doomed = { id, word }
  world.deleted.push(doomed)
  await mkdir(cwd)
  await request('POST', '/v1/sessions', { id, agent, cwd, machine: owner.name })
  await request('POST', `${path}/commands`, { type: 'send', id: 'doomed', text })
  // A search puts it in that server's index.
  await random
    .pick(world.servers)
    .request('GET', `/v1/search?q=${word}`)
    .catch(() => {})
  return async () => (doomed.status = (await request('DELETE', path))?.status)
}

export async function deleteInMidTurn(server, world, random) {
  const remove = await doomSession(server, world, random)
  await random.pause(2500)
  await remove()
}

/** Notes each session's newest event in the backup, and how far a device had seen before it began. */
export async function backUp(server, world) {
  const [{ disk }, { witnesses, backups }] = [server, world]
  const own = witnesses[0].chats.filter(({ id }) => world.ownerOf(id) === server)
  const seen = own.map(({ id, view }) => ({ session: id, seen: view.head }))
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
