// Imports from files that are written here. hand-off.test.js has the real Claude Code write them.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, readFileSync, realpathSync, rmSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import t from 'tap'
import { commandLine } from '#plugins/imports/shell.js'
import { Sources } from '#plugins/imports/sources.js'
import {
  append,
  brief,
  call,
  image,
  linesOf,
  reply,
  result,
  row,
  user,
  writeSession,
  WRITTEN_AT,
} from '../support/claude-files.js'
import { tempFolder } from '../support/folders.js'
import { isAlive } from '../support/processes.js'
import { needs } from '../support/programs.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const server = await startServer(t)
const config = server.env.CLAUDE_CONFIG_DIR
const adopt = ({ id }) => server.call('POST', '/v1/imports', { agentSessionId: id })
const story = async ({ id }) => brief((await server.transcript(id)).slice(1))
const turn = (asked, answered) => [`user_message ${asked}`, 'turn_start', `assistant_text ${answered}`, 'turn_end done']

/** A process of this test's own, with the record that a Claude Code in a terminal would leave. */
async function standIn(t, { id }, record) {
  const child = spawn('sleep', ['300'])
  await once(child, 'spawn')
  const path = join(config, 'sessions', `${child.pid}.json`)
  append(
    path,
    JSON.stringify({ pid: child.pid, sessionId: id, entrypoint: 'cli', startedAt: Date.now() + 1000, ...record }),
  )
  t.teardown(() => child.kill('SIGKILL'))
  return child
}

t.test('600 sessions are listed in pages, the newest first, each once', async (t) => {
  t.same(await server.call('GET', '/v1/imports'), { imports: [] })
  const files = Array.from({ length: 600 }, (_, n) => writeSession(config, [user(`Task ${n}`)]))
  files.forEach(({ path }, n) => utimesSync(path, 0, 1000 + Math.floor(n / 7)))
  writeSession(config, '')
  writeSession(config, [reply('A subagent')], 'agent-abc')
  const listed = []
  for (let next; ;) {
    const page = await server.call(
      'GET',
      `/v1/imports?${new URLSearchParams({ limit: 250, ...(next && { cursor: next }) })}`,
    )
    listed.push(...page.imports)
    if (!(next = page.next)) break
  }
  t.equal(listed.length, 600)
  t.same(new Set(listed.map(({ agentSessionId }) => agentSessionId)), new Set(files.map(({ id }) => id)))
  t.ok(listed.every(({ updatedAt }, n) => n === 0 || updatedAt <= listed[n - 1].updatedAt))
  t.match(listed[0], { cwd: '/work/shop', title: /^Task 59\d$/ })
  rmSync(join(config, 'projects'), { recursive: true })
})

t.test('an import has the whole history though its folder is gone, and is made once', async (t) => {
  const png = Buffer.from('not really a picture')
  const file = writeSession(config, [
    user([image(png.toString('base64')), { type: 'text', text: 'Look' }]),
    call('a', 'Read', {}),
    result('a', [image(png.toString('base64'))]),
    reply('Seen'),
    user('Go on'),
    call('b', 'Bash', {}),
  ])
  const before = readFileSync(file.path)
  const [session, twin] = await Promise.all([adopt(file), adopt(file)])
  t.has(session, { cwd: '/work/shop', title: 'Look', status: 'idle', agentSessionId: file.id, importing: undefined })
  t.same([twin, await adopt(file)], [session, session])
  const events = (await server.transcript(session.id)).slice(1)
  t.same(brief(events), [
    'user_message Look',
    'turn_start',
    'tool_call a',
    'tool_result',
    'assistant_text Seen',
    'turn_end done',
    'user_message Go on',
    'turn_start',
    'tool_call b',
    'turn_end interrupted',
  ])
  t.ok(events.every(({ at }) => at === Date.parse(WRITTEN_AT)))
  for (const { attachments } of [events[0], events[3]]) {
    const blob = await server.fetch(`/v1/sessions/${session.id}/blobs/${attachments[0].blob}`)
    t.same(Buffer.from(await blob.arrayBuffer()), png)
  }
  t.match((await server.call('GET', '/v1/imports')).imports, [{ sessionId: session.id }])

  const client = await server.attach(session.id)
  await client.send('Continue')
  t.match(await client.sees({ code: 'cwd_missing' }), { text: '/work/shop' })
  await server.call('DELETE', `/v1/sessions/${session.id}`)
  t.same(readFileSync(file.path), before, "Claude Code's file is as it was")
  t.equal((await story(await adopt(file))).length, events.length, 'and can be imported anew')
})

t.test('broken lines are counted, the rest loads, and a half-written line is read once it is whole', async (t) => {
  const last = linesOf([user('Second')])
  const lines = [linesOf([user('First')]), '{"type":"user",\n', '\0\0\0\n', linesOf([reply('One')]), last.slice(0, 40)]
  const file = writeSession(config, lines.join('').replaceAll('\n', '\r\n'))
  const skipped = `notice Skipped 2 lines of ${file.path} that could not be read.`
  const start = turn('First', 'One').toSpliced(3, 0, skipped)
  t.same(await story(await adopt(file)), start)
  append(file.path, last.slice(40) + linesOf([reply('Two')]))
  await adopt(file)
  t.same(await story(await adopt(file)), [...start, ...turn('Second', 'Two')])
})

t.test('a turn is done only if its record shows that it finished', async (t) => {
  const said = (stop_reason) => row('assistant', { requestedModel: 'm', message: { content: 'Text', stop_reason } })
  const cases = [
    ['done', said('end_turn')],
    ['interrupted'],
    ['interrupted', said('tool_use')],
    ['interrupted', said(null)],
    ['interrupted', call('a', 'Bash', {}), result('a', 'Output')],
    ['interrupted', call('b', 'Bash', {}), row('system', { subtype: 'compact_boundary' })],
    ['error', reply('Overloaded', { isApiErrorMessage: true }), row('system', { subtype: 'turn_duration' })],
    ['done', user('<local-command-stdout></local-command-stdout>')],
  ]
  const { id } = await adopt(
    writeSession(
      config,
      cases.flatMap(([, ...rows]) => [user('Go'), ...rows]),
    ),
  )
  t.same(
    (await server.transcript(id)).flatMap(({ reason }) => reason ?? []),
    cases.map(([reason]) => reason),
  )
})

t.test('a fork does not inherit a mode that never asks', async (t) => {
  const { id } = await adopt(writeSession(config, [user('Go'), reply('Gone')]))
  t.equal((await server.command(id, { id: 'mode', type: 'configure', mode: 'auto' })).status, 200)
  t.equal((await server.call('POST', `/v1/sessions/${id}/fork`)).mode, undefined)
})

t.test("an agent's module that failed to load is tried again", async (t) => {
  const path = join(tempFolder(), 'outside.mjs')
  const sources = new Sources({ agents: [{ name: 'a', outside: pathToFileURL(path).href }], env: {} })
  await t.rejects(sources.open('a'))
  writeFileSync(path, 'export default (')
  await t.rejects(sources.open('a'))
  writeFileSync(path, 'export default () => "loaded"')
  t.equal(await sources.open('a'), 'loaded')
})

t.test('what cannot be imported or handed back is refused, with the cause', async (t) => {
  const code = async (...request) => (await server.request(...request)).body.code
  for (const agentSessionId of [writeSession(config, '').id, 'unknown', '../../x', 'a\0b'])
    t.equal(await code('POST', '/v1/imports', { agentSessionId }), 'import_not_found')
  t.equal(await code('GET', '/v1/imports?agent=demo'), 'no_imports')
  const [demo, unused] = await Promise.all(['demo', 'claude'].map((agent) => server.createSession({ agent })))
  t.equal(await code('POST', `/v1/sessions/${demo.id}/hand-back`), 'no_hand_back')
  t.equal(await code('POST', `/v1/sessions/${unused.id}/hand-back`), 'not_started')
})

t.test('a long import shows its progress, and a server that is killed meanwhile finishes it', async (t) => {
  const turns = 1500
  const rows = Array.from({ length: turns }, (_, n) => [user(`${n}`), { padding: 'x'.repeat(15_000) }, reply('Yes')])
  const file = writeSession(config, rows.flat())
  const newest = async (id) => (await server.call('GET', `/v1/imports/newest?agentSessionId=${id}`)).messages
  t.same((await newest(file.id)).slice(-2), [
    { type: 'user_message', text: `${turns - 1}` },
    { type: 'assistant_text', text: 'Yes' },
  ])
  t.same(await newest('../none'), [])
  const list = await server.socket('/v1/socket')
  const midway = new Promise((resolve) =>
    list.ws.on('message', () => {
      const found = list.frames
        .flatMap(({ session, sessions }) => session ?? sessions ?? [])
        .find(({ importing }) => importing > 0)
      if (found) resolve(server.kill().then(() => found))
    }),
  )
  adopt(file).catch(() => {})
  const { id } = await midway
  await server.start()
  await until(async () => (await server.session(id)).importing === undefined)
  t.same(await story({ id }), Array.from({ length: turns }, (_, n) => turn(n, 'Yes')).flat())
})

t.test('a record whose pid now belongs to another process neither locks a session nor ends that process', async (t) => {
  const file = writeSession(config, [user('Old')])
  const others = [await standIn(t, file, { procStart: '1', startedAt: 1 }), await standIn(t, file, { startedAt: 1 })]
  const { id, openInTerminal } = await adopt(file)
  t.equal(openInTerminal, undefined)
  await server.call('POST', `/v1/sessions/${id}/take-over`)
  t.ok(others.every(({ pid }) => isAlive(pid)))
})

t.test('a process that cannot be proven locks a session, and is not ended', async (t) => {
  const file = writeSession(config, [user('Open')])
  const { pid } = await standIn(t, file, { startedAt: undefined })
  const { id, openInTerminal } = await adopt(file)
  t.equal(openInTerminal, true)
  t.match(await server.request('POST', `/v1/sessions/${id}/take-over`), {
    status: 409,
    body: { code: 'take_over_failed' },
  })
  t.ok(isAlive(pid))
})

t.test(
  'a session is followed with nobody attached, across a restart, until it is taken over',
  needs('ps', 'procps'),
  async (t) => {
    const file = writeSession(config, [user('Watch')])
    const { pid } = await standIn(t, file)
    const session = await adopt(file)
    await server.restart()
    append(file.path, [reply('Later')])
    await until(async () => (await server.session(session.id)).preview === 'Later')
    t.same(await story(session), turn('Watch', 'Later').slice(0, 3), 'its turn is still open')
    t.has(await server.call('POST', `/v1/sessions/${session.id}/take-over`), { openInTerminal: undefined })
    t.notOk(isAlive(pid))
    t.same(await story(session), turn('Watch', 'Later'))
  },
)

t.test('the hand-back command keeps any folder, program and setting as text', async (t) => {
  const nasty = `it's "a" $(touch x) \`touch y\` \\ ;&|*!\n世界`
  const parent = tempFolder()
  const cwd = join(parent, nasty)
  mkdirSync(cwd)
  writeFileSync(join(cwd, nasty), '#!/bin/sh\nprintf "%s\\0" "$PWD" "$SETTING" "$@"', { mode: 0o755 })
  const command = commandLine(cwd, { argv: [join(cwd, nasty), nasty], env: { SETTING: nasty } }, 'linux')
  const printed = execFileSync('sh', ['-c', command], { cwd: parent, encoding: 'utf8' })
  t.same(printed.split('\0'), [realpathSync(cwd), nasty, nasty, ''])
  t.equal(
    commandLine("C:\\it's $x", { argv: ['claude', '--resume', 'a'] }, 'win32'),
    "Set-Location -LiteralPath 'C:\\it''s $x' -ErrorAction Stop; & 'claude' '--resume' 'a'",
  )
})
