import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import t from 'tap'
import { delta, newId, prompt, setUp, turnEnd } from '../support/keeper.js'
import { isAlive, limitFiles } from '../support/processes.js'
import { findProgram, needs } from '../support/programs.js'
import { until } from '../support/wait.js'

t.jobs = 3

const SERVER = fileURLToPath(new URL('../support/keeper-server.js', import.meta.url))
const prlimit = () => needs('prlimit', 'util-linux')
const approval = (id, more) => ({ type: 'approval_request', id, kind: 'tool', name: 'Bash', options: [], ...more })
const allGone = (pids) => until(() => !pids.some(isAlive), `${pids} to end`)
const serverArguments = ({ options, id, cwd }, command) => [SERVER, JSON.stringify({ options, id, cwd, command })]
/** Every write to a file then fails, as on a full disk. */

function startProcess(t, args, options = { env: {} }) {
  const child = spawn(process.execPath, args, { stdio: 'ignore', ...options })
  t.teardown(() => child.kill('SIGKILL'))
  return child
}

t.test('a frozen keeper is ended by kill, with its tools', async (t) => {
  const { start, noted, keeperPid, toolPids } = setUp(t)
  const seen = start()
  seen.link.send('c1', prompt('m1', { tool: 1 }, { freeze: 1 }))
  await noted('frozen')
  const pids = [await keeperPid(), ...(await toolPids())]
  seen.link.kill()
  await seen.toEnd()
  t.same(pids.filter(isAlive), [])
  t.same(seen.handed, ['c1'])
  t.match(seen.events.at(-1), { code: 'keeper_died' }, 'it has not passed on all that it had')
})

t.test('a turn and its open approval outlive a killed server and its process group', async (t) => {
  const rig = setUp(t)
  const command = prompt('m1', { emit: approval('a') }, { note: 'asked' }, { gate: 'go' }, { emit: turnEnd })
  const server = startProcess(t, serverArguments(rig, command), { env: {}, detached: true })
  await rig.noted('asked')
  process.kill(-Number(server.pid), 'SIGKILL')
  await once(server, 'exit')

  const seen = rig.find(0)
  seen.link.send('c1', command)
  seen.link.send('c2', { type: 'answer', approvalId: 'a', optionId: 'yes' })
  await until(() => rig.lines('commands').includes('answer'))
  rig.open('go')
  await seen.to('turn_end')
  t.same(seen.types(), ['ready', 'taken', 'approval_request', 'turn_end'])
  t.same(seen.handed, ['c1', 'c2'])
  t.same(rig.lines('commands'), ['m1', 'answer'])
})

t.test('a killed keeper says so, with its last words, and leaves no tool', async (t) => {
  const { start, find, keeperPid, toolPids } = setUp(t)
  const seen = start()
  seen.link.send('c1', prompt('m1', { log: 'out of cheese' }, { tool: 1 }))
  await seen.to('taken')
  const tools = await toolPids()
  process.kill(await keeperPid(), 'SIGKILL')
  await seen.toEnd()
  t.match(seen.events.at(-1), { type: 'exited', code: 'keeper_died', text: /SIGKILL[^]*out of cheese/ })
  t.same(tools.filter(isAlive), [])
  t.same((await find(seen.seq).toEnd()).events, [], 'it dies only once')
})

t.test('a keeper killed with no server leaves no tool, and a list of the prompts that the agent got', async (t) => {
  const { start, find, file, keeperPid, toolPids } = setUp(t)
  const { link } = start()
  link.send('c1', prompt('m1'))
  link.send('c2', prompt('m2', { tool: 1 }))
  const tools = await toolPids()
  link.detach()
  process.kill(await keeperPid(), 'SIGKILL')
  await allGone(tools)

  appendFileSync(file('journal'), '{"type":"handed","seq":9,"id":"to')
  const second = find(0)
  second.link.send('c3', prompt('m3'))
  await second.toEnd()
  t.same(second.handed, ['c1', 'c2'])
  t.same(second.batches[0].drafts, [])
  t.same(second.types(), ['exited'])
  t.same((await find(0).toEnd()).events, second.events)
})

t.test('kill and SIGTERM end the tools, and still deliver what was said', async (t) => {
  for (const how of ['kill', 'SIGTERM']) {
    const { start, keeperPid, toolPids } = setUp(t)
    const seen = start()
    seen.link.send('c1', prompt('m1', { flood: { count: 30, size: 100_000 } }, { tool: 1 }))
    const pids = [await keeperPid(), ...(await toolPids())]
    if (how === 'kill') seen.link.kill()
    else process.kill(pids[0], how)
    await allGone(pids)
    await seen.toEnd()
    t.same(seen.types(), ['ready', 'taken', ...Array(30).fill('tool_result'), ...(how === 'kill' ? [] : ['exited'])])
  }
})

t.test('deleting the data folder ends the agent', async (t) => {
  const { start, data, keeperPid, toolPids } = setUp(t, { graceMs: 100 })
  const { link } = start()
  link.send('c1', prompt('m1', { tool: 1 }))
  const pids = [await keeperPid(), ...(await toolPids())]
  link.detach()
  rmSync(data, { recursive: true })
  await t.resolves(allGone(pids))
})

t.test('a sweep ends all but the kept, and touches nothing that is not its own', async (t) => {
  const swept = setUp(t)
  const kept = setUp(t, { data: swept.data })
  const elsewhere = setUp(t)
  const pids = []
  for (const rig of [swept, kept, elsewhere]) {
    rig.start().link.send('c1', prompt('m1', { tool: 1 }))
    pids.push([await rig.keeperPid(), ...(await rig.toolPids())])
  }
  const lookalike = startProcess(t, ['-e', 'setInterval(() => {}, 1000)', 'main.js', swept.file('json')], {
    env: { NOT_KEPT_BY_HOLDFAST: swept.file('json'), KEPT_BY_HOLDFAST: `${swept.file('json')}.old` },
  })
  writeFileSync(join(swept.data, 'keepers', `${newId()}.json`), '{"torn')

  await swept.runner.sweep(new Set([kept.id]))
  t.same(pids[0].filter(isAlive), [])
  t.ok([...pids[1], ...pids[2], lookalike.pid].every(isAlive))
  t.ok(readdirSync(join(swept.data, 'keepers')).every((name) => name.startsWith(kept.id)))
})

t.test('a server that an agent restarts, and the agents that it starts, outlive that agent', async (t) => {
  const outer = setUp(t)
  const inner = setUp(t, { data: outer.data })
  const seen = outer.start()
  seen.link.send('c1', prompt('m1', { node: serverArguments(inner, prompt('m1', { tool: 1 })) }))
  const pids = [Number(await outer.noted('node')), await inner.keeperPid(), ...(await inner.toolPids())]
  seen.link.kill()
  await seen.toEnd()
  t.ok(pids.every(isAlive))
  await inner.runner.sweep(new Set())
  await allGone(pids)
})

t.test('a connection without the secret is told nothing and changes nothing', async (t) => {
  const { start, file, lines } = setUp(t)
  const seen = await start().to('ready')
  const kill = '{"type":"kill"}\n'
  for (const words of [kill, `{"type":"hello","secret":"guess","seq":0}\n${kill}`, 'null\n', '{\n', 'x'.repeat(5000)]) {
    const socket = connect(file('sock'))
    socket.write(words)
    t.equal(await text(socket), '')
  }
  seen.link.send('c1', prompt('m1'))
  await seen.to('taken')
  t.same(lines('commands'), ['m1'])
})

t.test('a prompt waits for room on the disk, and the user is told', prlimit(), async (t) => {
  const { start, keeperPid, lines } = setUp(t, { graceMs: 100 })
  const seen = await start().to('ready')
  limitFiles(await keeperPid(), 10)
  seen.link.send('c1', prompt('m1'))
  await seen.to('notice')
  t.match(seen.events.at(-1), { code: 'prompt_delayed', text: /EFBIG/ })
  t.same([seen.handed, lines('commands')], [[], []])
  limitFiles(await keeperPid(), 'unlimited')
  await seen.to('taken')
  t.same(seen.types(), ['ready', 'notice', 'taken'])
})

t.test('a keeper that cannot spool stays until a server has its output', prlimit(), async (t) => {
  const { start, find, keeperPid, toolPids } = setUp(t, { graceMs: 100 })
  const first = start()
  first.link.send('c1', prompt('m1', { emit: delta('a', 'precious') }, { tool: 1 }))
  const tools = await toolPids()
  limitFiles(await keeperPid(), 0)
  first.link.detach()
  process.kill(await keeperPid(), 'SIGTERM')
  await allGone(tools)
  const second = await find(0, { confirm: true }).toEnd()
  t.same(second.types(), ['ready', 'taken', 'text_delta', 'exited'])
  t.equal(second.events.at(-1).code, 'keeper_stopped')
  t.notOk(isAlive(await keeperPid()))
})

t.test('ending everything keeps what was said, and ends a keeper that has no room for it too', prlimit(), async (t) => {
  const roomy = setUp(t)
  const full = setUp(t, { data: roomy.data })
  const pids = []
  for (const rig of [roomy, full]) {
    const { link } = rig.start()
    link.send('c1', prompt('m1', { emit: delta('a', 'precious') }, { tool: 1 }))
    pids.push(await rig.keeperPid(), ...(await rig.toolPids()))
    link.detach()
  }
  limitFiles(await full.keeperPid(), 0)
  await roomy.runner.endAll()
  t.same(pids.filter(isAlive), [])
  t.same((await roomy.find(0).toEnd()).types(), ['ready', 'taken', 'text_delta'])
  t.match((await full.find(0).toEnd()).events, [{ code: 'keeper_died' }])
})

t.test('a keeper that cannot start for lack of room says so', prlimit(), async (t) => {
  const args = ['--fsize=0', process.execPath, ...serverArguments(setUp(t), prompt('m1'))]
  const printed = await text(spawn(findProgram('prlimit'), args, { env: {} }).stdout)
  t.match(JSON.parse(printed), { type: 'exited', code: 'start_failed', text: /EFBIG/ })
})

t.test('the log stays small, and keeps its end', async (t) => {
  const { start, file, noted } = setUp(t, { graceMs: 100 })
  start().link.send('c1', prompt('m1', { log: `${'x'.repeat(1_000_000)}the end` }, { note: 'logged' }))
  await noted('logged')
  await until(() => statSync(file('log')).size === 4096)
  t.match(readFileSync(file('log'), 'utf8'), /^x+the end\n$/)
})

t.test('the machine is kept awake for a turn or an open approval, and no longer', async (t) => {
  const { start, bin, lines, open } = setUp(t)
  const standIn = '#!/bin/sh\necho "on $*" >> "$HOME/awake"; /bin/cat; echo off >> "$HOME/awake"\n'
  for (const name of ['systemd-inhibit', 'caffeinate']) writeFileSync(join(bin, name), standIn, { mode: 0o755 })
  const changes = (count) => until(() => lines('awake').length >= count)
  const seen = await start().to('ready')
  t.same(lines('awake'), [])

  const later = [{ gate: 'ask' }, { emit: approval('b', { background: true }) }]
  seen.link.send('c1', prompt('m1', { emit: approval('a') }, { gate: 'end' }, { emit: turnEnd }, ...later))
  await changes(1)
  open('end')
  await changes(2)
  open('ask')
  await changes(3)
  seen.link.send('c2', { type: 'answer', approvalId: 'b', optionId: 'yes' })
  await changes(4)
  t.match(lines('awake').join('\n'), /^(on (--what=idle .*|-i) cat\noff\n?){2}$/)
})
