// Which of an agent's processes are ended or paused, and how.
import { execFileSync } from 'node:child_process'
import t from 'tap'
import { prompt, setUp, turnEnd } from '../support/keeper.js'
import { isAlive, isStopped, LINUX } from '../support/processes.js'
import { findProgram, needs } from '../support/programs.js'
import { needsSmallDisk, smallDisk } from '../support/small-disk.js'
import { until } from '../support/wait.js'

t.jobs = 3

const shell = (script) => ({ shell: `PATH=${process.env.PATH}; export PATH; ${script}` })

for (const how of ['release', 'SIGKILL']) {
  t.test(`shared daemons, and what runs under them, outlive the agent: ${how}`, needs('tmux'), async (t) => {
    const { start, cwd, noted, keeperPid, toolPids } = setUp(t)
    const tmux = (...args) => execFileSync(findProgram('tmux'), ['-S', 'tmux', ...args], { cwd, env: {} })
    const seen = start()
    // ssh retitles a master that it leaves in the background. A real one would need a server.
    const master = `${process.execPath} -e 'process.title = "ssh: /c [mux]"; fs.writeFileSync("master", process.pid + "\\n"); setTimeout(() => {}, 6e5)'`
    const script = `tmux -S tmux new -d 'sleep 600'; tmux -S tmux display -p '#{pid}' > daemon; ${master} &`
    seen.link.send('c1', prompt('m1', shell(script), { tool: 1 }))
    const spared = [await noted('daemon'), await noted('master')].map(Number)
    t.teardown(() =>
      spared
        .toReversed()
        .filter(isAlive)
        .forEach((pid) => process.kill(pid)),
    )
    // The user's own session inherits the agent's environment, and so does a job that it leaves behind.
    tmux('new', '-d', '-c', cwd, `(/usr/bin/nohup /bin/sleep 600 & echo $! > job); echo $$ > pane; exec /bin/sleep 600`)
    spared.push(Number(await noted('pane')), Number(await noted('job')))
    const tools = await toolPids()

    if (how === 'release') seen.link.release()
    else process.kill(await keeperPid(), how)
    await seen.toEnd()
    t.same(tools.filter(isAlive), [])
    t.same(spared.filter(isAlive), spared)
  })
}

for (const how of ['release', 'kill']) {
  t.test(`${how} sends SIGTERM first, also when paused, and then ends what ignores it`, LINUX, async (t) => {
    const { start, noted, lines } = setUp(t)
    const seen = start()
    const polite = shell('trap "echo > saved; exit" TERM; echo $$ > polite; sleep 600 & wait')
    // It has no mark, and SIGTERM takes the parent by which it was known.
    const stubborn = shell(`env -i /bin/sh -c 'trap "" TERM; echo $$ > stubborn; exec /bin/sleep 600' & wait`)
    seen.link.send('c1', prompt('m1', polite, stubborn))
    const pids = [await noted('polite'), await noted('stubborn')].map(Number)
    seen.link.pause(true)
    await until(() => pids.every(isStopped))
    seen.link[how]()
    await seen.toEnd()
    t.same([lines('saved').length, pids.filter(isAlive)], [1, []])
  })
}

t.test('a pause outlasts its server, gives way to Stop, and is lifted by the next server', LINUX, async (t) => {
  const { start, find, open, lines, toolPids } = setUp(t)
  const first = start()
  const steps = [{ tool: 1 }, { gate: 'end' }, { emit: turnEnd }, { flood: { count: 1, size: 1 } }]
  first.link.send('c1', prompt('m1', ...steps))
  const tools = await toolPids()
  const paused = () => until(() => tools.every(isStopped))
  const running = () => until(() => !tools.some(isStopped))
  first.link.pause(true)
  await paused()
  first.link.send('c2', { type: 'interrupt' })
  await running()
  open('end')
  await first.to('turn_end')
  await paused()
  first.link.detach()
  t.same([lines('commands'), lines('flooded')], [['m1', 'interrupt'], []])

  const second = find(first.seq)
  await running()
  await second.to('tool_result')
})

t.test('a full backlog pauses the processes too, until a server takes it', LINUX, async (t) => {
  const { start, find, toolPids } = setUp(t)
  const { link } = start()
  link.send('c1', prompt('m1', { tool: 1 }, { flood: { count: 10, size: 1_000_000 } }, { emit: turnEnd }))
  const tools = await toolPids()
  link.detach()
  await until(() => tools.every(isStopped))
  const seen = await find(0, { confirm: true }).to('turn_end')
  t.equal(seen.types().filter((type) => type === 'tool_result').length, 10)
  await until(() => !tools.some(isStopped))
})

t.test(
  'with no server, a full disk pauses the agent, and `holdfast stop` loses nothing',
  needsSmallDisk(),
  async (t) => {
    const disk = await smallDisk(t)
    const server = await disk.startServer()
    const { id, agent, client } = await server.working()
    await agent.text('Stored')
    await client.sees({ text: 'Stored' })
    await server.kill()
    disk.fill()
    const said = Array.from({ length: 50 }, (_, n) => ({
      type: 'assistant_text',
      id: `b${n}`,
      text: 'x'.repeat(10_000),
    }))
    await agent.say(...said)
    await until(() => isStopped(agent.childPid))
    t.match(await disk.holdfast(['stop']), { code: 0 })
    t.notOk(isAlive(agent.keeperPid))
    disk.free()
    await server.start()
    const after = await server.attach(id)
    await after.status('idle')
    t.match(after.events.slice(4), [...said, { type: 'notice' }, { reason: 'interrupted' }])
  },
)
