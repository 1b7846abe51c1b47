// Deleting one session, with its text in the search index and its checkpoints, among few others and ten times as many.
import { randomBytes } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { tempFolder } from '../test/support/folders.js'
import { repository } from '../test/support/repository.js'
import { startServer } from '../test/support/server.js'
import { figure, interleaved, timed, within } from './support/measure.js'
import { storeCorpus } from './support/real-text.js'
import { editInTurn } from './support/used.js'

const USUAL_SESSIONS = 10
const ROUNDS = 9
const HUGE_BYTES = 30e6

/** 200 KB that no other session has. */
const newFiles = (folder) =>
  Object.fromEntries(Array.from({ length: 10 }, (_, n) => [`${folder}/${n}.txt`, randomBytes(10_000).toString('hex')]))

async function stage(sessions) {
  const data = tempFolder()
  const { ids } = await storeCorpus(data, sessions)
  const server = await startServer(undefined, { data })
  const said = (await server.transcript(ids[0])).filter(({ type }) => /^(assistant_text|tool_)/.test(type))
  const indexed = () => server.call('GET', '/v1/search?q=the')

  /** A session whose turn said `events` and wrote files. */
  async function worked(events, files) {
    const project = repository()
    const session = await server.working({ cwd: project.root })
    await session.agent.say(...events.map(({ pos: _pos, ts: _ts, full: _full, ...event }) => event))
    const end = await editInTurn(session, () => project.write(files))
    if (!end.checkpoint?.files) throw new Error('A turn had no checkpoint')
    session.agent.exit()
    return session.id
  }
  async function remove(id) {
    const { status } = await server.request('DELETE', `/v1/sessions/${id}`)
    if (status !== 204) throw new Error(`A deletion answered ${status}`)
  }
  // One session holds the checkpoints that the stored ones would have.
  await worked([], Object.assign({}, ...ids.map(newFiles)))
  return { server, ids, said, worked, indexed, remove }
}

async function deleteOne({ said, worked, indexed, remove }) {
  const id = await worked(said, newFiles('src'))
  await indexed()
  return timed(() => remove(id))
}

async function deleteWhileIndexing({ ids, said, worked, indexed, remove }) {
  const text = said.map(({ output = '' }) => output).join('')
  const output = text.repeat(HUGE_BYTES / Buffer.byteLength(JSON.stringify(text)))
  await worked([{ type: 'tool_result', id: 'huge', name: 'Bash', output }], newFiles('src'))
  // It is cut short when the server ends.
  indexed().catch(() => {})
  await sleep(500)
  return timed(() => remove(ids[0]))
}

export default async function benchDeleting() {
  const stages = [await stage(USUAL_SESSIONS), await stage(10 * USUAL_SESSIONS)]
  try {
    const trials = { usual: () => deleteOne(stages[0]), tenfold: () => deleteOne(stages[1]) }
    const { usual, tenfold } = await interleaved(trials, { rounds: ROUNDS })
    const measure = `Deleting a session of 1 MB among ${10 * USUAL_SESSIONS} others, against ${USUAL_SESSIONS}`
    const { ms } = await deleteWhileIndexing(stages[0])
    return [
      within(measure, tenfold.ms / usual.ms, 1.25, `${figure(tenfold.ms)} ms against ${figure(usual.ms)}`),
      { measure: 'Deleting one while an event of 30 MB is indexed', value: `${figure(ms)} ms` },
    ]
  } finally {
    await Promise.all(stages.map(({ server }) => server.end()))
  }
}
