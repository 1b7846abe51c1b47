import t from 'tap'
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { needsPostgres, PASSWORD, startFleet } from '../support/fleet.js'
import { tempFolder } from '../support/folders.js'
import { holdfast } from '../support/server.js'
import { until } from '../support/wait.js'

const list = (server) => server.call('GET', '/v1/sessions')
const listed = async (server, id) => (await list(server)).sessions.find((session) => session.id === id)
const search = (server, q) => server.call('GET', `/v1/search?q=${q}`)
const text = async (server, path) => (await server.fetch(path)).text()
const says = (server, words) => until(() => server.output.match(words), `${server.name} to say ${words}`)
const indexHas = ({ data }, word) =>
  readdirSync(join(data, 'search')).some((name) => readFileSync(join(data, 'search', name)).includes(word))

/** Resolves with the transcript, once `reader` has the same one as `owner`. */
const copied = (owner, reader, id) =>
  until(async () => {
    const [own, copy] = await Promise.all(
      [owner, reader].map((each) => text(each, `/v1/sessions/${id}/transcript`).catch(() => '{}')),
    )
    return own === copy && JSON.parse(own).events
  }, 'the same transcript')

/** The words are its folder's name, which is logged and found with no agent to start. */
async function withText(server, words) {
  const cwd = join(tempFolder(), words)
  mkdirSync(cwd)
  return (await server.createSession({ cwd })).id
}

t.test('a fleet', needsPostgres(), async (t) => {
  const { members, postgres, database, query, add } = await startFleet(t, ['laptop', 'cloud'])
  const [laptop, cloud] = members
  const watcher = await cloud.socket('/v1/socket')
  const { id, agent, client: near } = await laptop.working()

  await t.test('another member replays and streams a session, and has its blobs and exports', async (t) => {
    await agent.delta('m1', 'Hello')
    await near.sees({ type: 'text_delta' })
    await until(() => listed(cloud, id), 'the session')
    const far = await cloud.attach(id)
    await agent.delta('m1', ', wor')
    await until(() => far.drafts.m1 === 'Hello, wor', 'the draft')
    await agent.delta('m2', 'taken back')
    await until(() => far.drafts.m2, 'a second draft')
    t.same((await cloud.attach(id)).drafts, { m1: 'Hello, wor', m2: 'taken back' })
    await agent.say({ type: 'draft_dropped', id: 'm2' })
    await agent.text('Hello, world', 'm1')
    await agent.text(`${'long '.repeat(100_000)} aardvark`)
    await agent.say(...Array.from({ length: 400 }, (_, i) => ({ type: 'assistant_text', id: `b${i}`, text: `${i}` })))
    await agent.ask('first')
    await far.status('waiting')
    await near.command({ type: 'answer', approvalId: 'first', optionId: 'yes' })
    await far.sees({ type: 'approval_resolved' })
    t.same([far.events.map(({ pos }) => pos), far.drafts], [near.events.map(({ pos }) => pos), {}])
    t.equal((await copied(laptop, cloud, id)).find((event) => event.id === 'first').stamp.outcome, 'allowed')
    for (const path of ['export', 'export?format=ndjson', 'transcript?whole=true&before=100'])
      t.ok(
        (await text(cloud, `/v1/sessions/${id}/${path}`)) === (await text(laptop, `/v1/sessions/${id}/${path}`)),
        path,
      )
    t.match((await search(cloud, 'aardvark')).results, [{ sessionId: id }])
    t.match(watcher.session, { id, machine: 'laptop' })
  })

  await t.test('while its machine is away it is read, and never works', async (t) => {
    await agent.ask('second')
    await agent.delta('m3', 'half')
    const before = await cloud.attach(id)
    await before.status('waiting')
    await laptop.stop()
    await until(() => before.session.away, 'it to be away')
    const during = await cloud.attach(id)
    for (const { session, drafts } of [before, during])
      t.same([session.away, session.running, session.status, drafts], [true, false, 'idle', {}])
    t.match(await listed(cloud, id), { away: true, status: 'idle' })
    t.strictSame(during.events, await cloud.transcript(id), 'the replay is as it was logged')

    await laptop.start({ machineName: (laptop.name = 'renamed') })
    await until(() => during.session.machine === 'renamed' && during.session.status === 'waiting', 'it to be back')
    const { pos, ts } = during.events.at(-1)
    for (const server of members) t.ok((await server.attach(id, { after: `${pos}-${ts}` })).envelopes[0].resumed)
    await laptop.command(id, { type: 'answer', id: 'a2', approvalId: 'second', optionId: 'no' })
  })

  await t.test('it outlives PostgreSQL, says what is missing, and fills an emptied one again', async (t) => {
    const own = await withText(cloud, 'wombat')
    const far = await cloud.attach(id)
    await postgres.kill()
    await until(() => far.session.away, 'the link to be lost')
    await agent.text('meanwhile')
    t.match(await list(cloud), { missing: { code: 'fleet_unreachable', message: /cannot be reached/ } })
    t.match(await listed(cloud, id), { away: true, problem: { code: 'fleet_unreachable' } })
    for (const other of [id, 'unknown'])
      t.match(await cloud.request('GET', `/v1/sessions/${other}`), { status: 503, body: { retry: true } })
    t.match(await search(cloud, 'wombat'), { results: [{ sessionId: own }], missing: { code: 'fleet_unreachable' } })
    await postgres.start()
    await far.sees({ text: 'meanwhile' })
    await until(() => !far.session.away, 'it to be back')

    await query('DROP SCHEMA holdfast CASCADE')
    await agent.text('afresh')
    await until(async () => (await copied(laptop, cloud, id)).at(-1).text === 'afresh', 'a new copy')
    await copied(cloud, laptop, own)
    t.notOk(watcher.frames.some(({ type }) => type === 'session_deleted'))
    await agent.end()
  })

  await t.test('deleting removes every copy, also when either side was away', async (t) => {
    const [now, later] = [await withText(laptop, 'okapi'), await withText(laptop, 'quokka')]
    for (const each of [now, later]) await copied(laptop, cloud, each)
    await search(cloud, 'okapi')
    t.ok(indexHas(cloud, 'okapi') && indexHas(cloud, 'quokka'))
    const far = await cloud.attach(now)
    t.equal((await laptop.request('DELETE', `/v1/sessions/${now}`)).status, 204)
    t.same(await query(`SELECT FROM events WHERE json LIKE '%okapi%'`), [])
    t.equal(await far.closed, 4404)
    await watcher.sees({ type: 'session_deleted', id: now })
    await until(() => !indexHas(cloud, 'okapi'), 'the index to be wiped')

    await cloud.stop()
    laptop.link.refuse()
    t.equal((await laptop.request('DELETE', `/v1/sessions/${later}`)).status, 202, 'its copy is still there')
    await laptop.kill()
    laptop.link.restore()
    await laptop.start()
    await until(async () => (await query(`SELECT FROM events WHERE json LIKE '%quokka%'`)).length === 0, 'the removal')
    await cloud.start()
    await until(() => !indexHas(cloud, 'quokka'), 'the index to be wiped')
    t.equal((await cloud.request('GET', `/v1/sessions/${later}`)).status, 404)
  })

  await t.test('an owner that is restored from a backup loses neither history, and mixes none', async (t) => {
    const backup = join(tempFolder(), 'backup')
    t.match(await holdfast(['backup', backup, '--data', laptop.data]), { code: 0 })
    const newer = await withText(laptop, 'after the backup')
    await laptop.command(id, { type: 'send', id: 'lost', text: 'the first history' })
    const [lost, first] = [await copied(laptop, cloud, newer), await copied(laptop, cloud, id)]
    await laptop.end()
    t.match(await holdfast(['restore', backup, '--data', laptop.data]), { code: 0 })
    laptop.link.refuse()
    await laptop.start()
    for (const n of [1, 2, 3, 4]) await laptop.command(id, { type: 'send', id: `new${n}`, text: 'the second history' })
    laptop.link.restore()

    t.notMatch(JSON.stringify(await copied(laptop, cloud, id)), 'the first history')
    await says(laptop, /older than the fleet's copy/)
    for (const server of members) {
      const aside = async () =>
        (await list(server)).sessions.filter(({ machine }) => machine === 'renamed (before restore)')
      const kept = await until(async () => (await aside()).length === 2 && aside(), 'both to be set aside')
      t.same(await server.transcript(newer), lost)
      t.match(await server.transcript(kept.find((session) => session.id !== newer).id), first)
    }
  })

  await t.test('a server that cannot join says why, and works alone', async (t) => {
    const url = postgres.url(database)
    const data = join(tempFolder(), 'copy')
    cpSync(cloud.data, data, { recursive: true, filter: (path) => !/keepers|server\.json/.test(path) })
    const third = await add('cloud', { joins: false, data })
    const outputs = []
    async function refused(code, words) {
      await until(async () => (await list(third)).missing?.code === code, code)
      await says(third, words)
      t.equal((await third.createSession()).machine, third.flags.machineName)
      outputs.push(JSON.stringify(await list(third)))
      await third.stop()
    }
    await refused('fleet_name_taken', /a copy of this data folder/)
    await third.start({ machineName: 'renamed' })
    await refused('fleet_name_taken', /Another machine of the fleet is named renamed/)
    await third.start({ machineName: 'clone', database: url.replace(PASSWORD, `${PASSWORD}-wrong`) })
    await refused('fleet_wrong_password', /did not accept the user and password/)

    await third.start({ database: url })
    await says(third, /Another member has sessions with these ids/)
    const machines = async () => (await list(laptop)).sessions.map(({ machine }) => machine)
    await until(async () => (await machines()).filter((name) => name === 'clone').length === 3, 'its own sessions')
    t.ok((await machines()).includes('cloud'), 'a copied folder with a name of its own is a new member')
    await query(`COMMENT ON TABLE members IS '99'`)
    await refused('fleet_newer_format', /format 99.*Upgrade/)
    await query(`COMMENT ON TABLE members IS '1'`)
    t.notMatch([...outputs, third.output, laptop.output, cloud.output, JSON.stringify(agent.env)].join(), PASSWORD)
  })

  await t.test('a data folder from before its first join is still that member', async (t) => {
    const server = await add('wiped')
    const { id: old } = await server.createSession()
    await server.stop()
    rmSync(server.data, { recursive: true })
    await server.start()
    await until(async () => (await listed(cloud, old))?.machine === 'wiped (before restore)', 'it to be set aside')
    t.notMatch(server.output, 'fleet_name_taken')
    await server.stop()
  })

  await t.test('the password is in no listing of processes, and in no error', async (t) => {
    const { pid } = await add('plain', { args: [] })
    if (process.platform === 'linux') t.notMatch(readFileSync(`/proc/${pid}/cmdline`, 'utf8'), PASSWORD)
    const wrong = await holdfast(['serve', '--data', tempFolder(), '--database', `mysql://me:${PASSWORD}@127.0.0.1/x`])
    t.match(wrong.stderr, '--database must be a URL')
    t.notMatch(wrong.stderr, PASSWORD)
  })

  await t.test('a member stops though a socket was still being opened', async (t) => {
    cloud.link.stall()
    const { id: unknown } = await laptop.createSession()
    await until(
      async () => (await query('SELECT FROM sessions WHERE id = $1 AND head > 0', [unknown])).length,
      'a copy',
    )
    const opening = cloud.socket(`/v1/sessions/${unknown}/socket`)
    // By the end of a later upgrade, that one has arrived.
    const open = await cloud.socket('/v1/socket')
    const stopped = cloud.stop()
    await open.closed
    cloud.link.restore()
    t.equal(await (await opening).closed, 1001)
    await stopped
    await cloud.start()
  })

  await t.test('a link that goes silent is noticed on both sides', async (t) => {
    await until(async () => !(await listed(cloud, id)).away, 'it to be there')
    laptop.link.hang()
    laptop.link.silence()
    const { id: made } = await laptop.createSession()
    await until(async () => (await listed(cloud, id)).away && (await list(laptop)).missing, 'both to notice')
    laptop.link.restore()
    t.match(await until(() => listed(cloud, made), 'the new session'), { machine: 'renamed' })
  })
})
