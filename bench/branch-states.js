// Listing 100 sessions that each show their branch's state, against the same sessions without one.
import { join } from 'node:path'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import { tempFolder } from '../test/support/folders.js'
import { storeSession } from '../test/support/logs.js'
import { repository } from '../test/support/repository.js'
import { startServer } from '../test/support/server.js'
import { figure, interleaved, timed, within } from './support/measure.js'

const SESSIONS = 100

async function serve(git) {
  const data = join(tempFolder(), 'data')
  const { root } = repository({ a: 'a\n' })
  const storage = openStorage(data, { mayMigrate: true })
  for (let n = 0; n < SESSIONS; n++) await storeSession(storage, [], { cwd: root, branch: `task-${n}`, git })
  storage.close()
  return startServer(undefined, { data })
}

export default async () => {
  const servers = [await serve(), await serve({ step: 'fix_checks', pullRequest: 12 })]
  try {
    const [without, states] = servers.map(
      (server) => () => timed(() => server.call('GET', `/v1/sessions?limit=${SESSIONS}`)),
    )
    const { without: a, states: b } = await interleaved({ without, states }, { rounds: 301, warmUp: 50 })
    const detail = `${figure(b.ms)} ms and ${figure(a.ms)} ms`
    return [
      within(`Listing ${SESSIONS} sessions with their branches' states, against without`, b.ms / a.ms, 1.1, detail),
    ]
  } finally {
    await Promise.all(servers.map((server) => server.end()))
  }
}
