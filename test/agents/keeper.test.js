import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { tempFolder } from '../support/folders.js'
import { delta, newId, prompt, puppet, reader, setUp, turnEnd } from '../support/keeper.js'
import { isAlive } from '../support/processes.js'
import { until } from '../support/wait.js'

t.jobs = 3

t.test('a turn is delivered in order, and a release leaves nothing behind', async (t) => {
  const { start, runner, id, data, lines, keeperPid, toolPids } = setUp(t)
  const seen = start({ confirm: true })
  const block = { type: 'assistant_text', id: 'b', text: 'one\u2028two\nthree 🎉' }
  seen.link.send('c1', prompt('m1', { tool: 1 }, { emit: delta('b', 'one') }, { emit: block }, { emit: turnEnd }))
  await seen.to('turn_end')
  const { saidAt } = seen.events.at(-1)
  t.type(saidAt, 'number')
  t.same(seen.events.slice(1), [{ type: 'taken', messageId: 'm1' }, delta('b', 'one'), block, { ...turnEnd, saidAt }])
  t.same(seen.handed, ['c1'])
  t.equal(seen.seq, 6)
  t.equal(seen.link.outdated, false)
  t.equal(statSync(join(data, 'keepers')).mode & 0o777, 0o700)

  const pids = [await keeperPid(), ...(await toolPids())]
  seen.link.release()
  await seen.toEnd()
  t.equal(seen.seq, 6)
  t.equal(lines('closed').length, 1)
  t.same(pids.filter(isAlive), [])
  await runner.forget(id)
  t.same(readdirSync(join(data, 'keepers')), [])
})

t.test('the runner shows only what clients may know of its agents, and asks them about trust', async (t) => {
  const { runner, cwd } = setUp(t, { agent: { trusts: async (folder, env) => folder === env.HOME } })
  const { adapter: _, ...info } = puppet
  t.strictSame(JSON.parse(JSON.stringify(runner.agents)), [info])
  t.equal(await runner.trusts('puppet', cwd), true)
  t.equal(await runner.trusts('puppet', '/'), false)
  t.equal(await runner.trusts('nobody', cwd), false)
  t.throws(() => runner.find('../x', 0), /16 hex digits/)
})

t.test('the next server gets the drafts, what was not confirmed, and no command twice', async (t) => {
  const { start, find, open, lines } = setUp(t, { data: join(tempFolder(), 'a long näme '.repeat(12)) })
  const first = start()
  const command = prompt(
    'm1',
    { emit: delta('a', 'Hel') },
    { emit: delta('a', 'lo') },
    { emit: { type: 'turn_start' } },
    { gate: 'go' },
    { emit: delta('a', ' there') },
    { emit: turnEnd },
  )
  first.link.send('c1', command)
  await first.to('turn_start')
  first.link.confirm(4)
  first.link.send('c0', { type: 'withdraw', messageId: 'm0' })
  await until(() => lines('commands').includes('m0'))
  first.link.detach()
  await first.toEnd()
  open('go')

  const second = find(3)
  second.link.send('c1', command)
  second.link.send('c2', prompt('m2'))
  await until(() => lines('commands').includes('m2'))
  await second.to('turn_end')
  t.same(second.batches[0].drafts, [delta('a', 'Hello', { reset: true })], 'as of the furthest confirmation')
  t.same(
    second.events.filter(({ type }) => type === 'text_delta' || type === 'turn_start'),
    [{ type: 'turn_start', saidAt: second.events.find(({ saidAt }) => saidAt).saidAt }, delta('a', ' there')],
  )
  t.same(lines('commands'), ['m1', 'm0', 'm2'])
  t.equal(second.batches.filter(({ drafts }) => drafts).length, 1)
})

t.test('an interrupt or a withdrawal works before the agent is ready', async (t) => {
  const { start, open, lines } = setUp(t, { before: [{ gate: 'go' }] })
  const seen = start()
  seen.link.send('c1', prompt('m1'))
  seen.link.send('c2', prompt('m2'))
  seen.link.send('c3', { type: 'withdraw', messageId: 'm2' })
  await seen.to('returned')
  t.same(seen.events, [{ type: 'returned', messageId: 'm2' }])
  seen.link.send('c4', { type: 'interrupt' })
  await seen.to('returned')
  t.same(seen.events[1], { type: 'returned', messageId: 'm1' })
  seen.link.send('c5', prompt('m3'))
  open('go')
  await seen.to('taken')
  t.same(seen.handed, ['c2', 'c3', 'c1', 'c4', 'c5'])
  t.same(lines('commands'), ['m3'])
})

t.test('a full backlog pauses the agent, and nothing is dropped', async (t) => {
  const { start, lines, noted } = setUp(t)
  const seen = start({ confirm: true })
  seen.link.send('c1', prompt('m1', { flood: { count: 200, size: 100_000 } }, { emit: turnEnd }))
  await until(() => lines('flooded').length >= 84)
  // The keeper has had its turn to go on by the time that it handles another command.
  seen.link.send('c2', prompt('m2', { note: 'asked' }))
  await noted('asked')
  t.equal(lines('flooded').length, 84)
  await seen.to('turn_end')
  const results = seen.events.filter(({ type }) => type === 'tool_result')
  t.same(
    results.map(({ id }) => Number(id)),
    [...Array(200).keys()],
  )
  t.ok(seen.batches.every((batch) => JSON.stringify(batch).length < 512 * 1024))
})

t.test('with no server, a keeper stays for its work, then spools and exits', async (t) => {
  const { start, find, open, keeperPid, lines, noted } = setUp(t, { graceMs: 500 })
  const first = start()
  const steps = [{ emit: delta('s', 'sub', { parent: 'call' }) }, { emit: { type: 'turn_start' } }, { gate: 'go' }]
  first.link.send('c1', prompt('m1', ...steps, { flood: { count: 20, size: 100_000 } }, { emit: turnEnd }))
  await first.to('turn_start')
  first.link.detach()
  const pid = await keeperPid()
  // A keeper with no work, started later with the same grace, shows when that grace is over.
  const idle = setUp(t, { graceMs: 500 })
  const ready = await idle.start().to('ready')
  ready.link.detach()
  await idle.noted('closed')
  t.ok(isAlive(pid))
  t.same(lines('closed'), [])

  open('go')
  await noted('closed')
  await until(() => !isAlive(pid))
  const second = await find(first.seq).toEnd()
  t.same(second.batches[0].drafts, [delta('s', 'sub', { parent: 'call', reset: true })])
  t.same(second.types(), [...Array(20).fill('tool_result'), 'turn_end'])
  t.same(second.handed, [])
  t.ok(second.batches.every((batch) => JSON.stringify(batch).length < 512 * 1024))
  t.same((await find(0).toEnd()).handed, ['c1'])
  t.match((await find(second.seq).toEnd()).batches, [{ seq: second.seq, events: { length: 0 } }])
})

t.test('a keeper of another build is outdated', async (t) => {
  const { start, find, file } = setUp(t)
  const first = await start().to('ready')
  first.link.detach()
  const same = await find(0).to('ready')
  t.equal(same.link.outdated, false)
  same.link.detach()
  writeFileSync(file('json'), JSON.stringify({ ...JSON.parse(readFileSync(file('json'))), build: 'older' }))
  t.equal((await find(0).to('ready')).link.outdated, true)
})

t.test('a keeper that is still starting is waited for', async (t) => {
  const { start, find } = setUp(t)
  start().link.detach()
  const seen = find(0)
  seen.link.send('c1', prompt('m1'))
  t.same((await seen.to('taken')).types(), ['ready', 'taken'])
})

t.test('every failure ends the output with its cause', async (t) => {
  const endsWith = async (t, seen, code, text) => {
    await seen.toEnd()
    t.match(seen.events.at(-1), { type: 'exited', code, text })
    t.equal(seen.types().indexOf('exited'), seen.events.length - 1)
  }
  const after = (t, command) => {
    const seen = setUp(t).start()
    seen.link.send('c1', command)
    return seen
  }
  t.test('an adapter that cannot be loaded', (t) =>
    endsWith(t, setUp(t, { agent: { adapter: 'file:///no/such.js' } }).start(), 'start_failed', /no\/such\.js/),
  )
  t.test('an adapter that throws', (t) => endsWith(t, after(t, { type: 'configure' }), 'agent_failed', /no such mode/))
  t.test('an adapter that rejects', (t) =>
    endsWith(t, after(t, prompt('m1', { fail: 'oops' })), 'agent_failed', /oops/),
  )
  t.test('an agent that exits', (t) => {
    const exit = { emit: { type: 'exited', code: 'gone', text: 'Bye' } }
    return endsWith(t, after(t, prompt('m1', exit, { emit: turnEnd })), 'gone', /Bye/)
  })
  t.test('a missing folder', (t) => {
    const link = setUp(t).runner.start(newId(), 'puppet', { cwd: '/no/such/folder', trusted: false })
    return endsWith(t, reader(link), 'cwd_missing', /\/no\/such\/folder/)
  })
  t.test('an unknown agent', (t) => {
    const { runner, cwd } = setUp(t)
    return endsWith(t, reader(runner.start(newId(), 'nobody', { cwd })), 'start_failed', /no agent named "nobody"/)
  })
  t.test('a keeper that left nothing', (t) => endsWith(t, setUp(t).find(7), 'keeper_died', /died/))
})
