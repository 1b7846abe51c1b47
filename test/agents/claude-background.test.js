import t from 'tap'
import { SavedState } from '#src/agents/claude/saved-state.js'
import { Schedules } from '#src/agents/claude/schedules.js'
import { tempFolder } from '../support/folders.js'
import { hold, tool } from '../support/scripted-model.js'
import { until } from '../support/wait.js'
import { only, setUp, started } from './claude-setup.js'

const tasksOf = (agent) => agent.all('background').at(-1)?.tasks ?? []
const named = (agent) => tasksOf(agent).map(({ description }) => description)

/** For each moment at which the session came to look finished, how many events there had been. */
function finishes(events) {
  const moments = []
  let [running, continuing] = [false, false]
  for (const [index, event] of events.entries()) {
    const wasBusy = running || continuing
    if (['taken', 'turn_start', 'turn_end'].includes(event.type)) running = event.type !== 'turn_end'
    if (event.type === 'background') continuing = !!event.continuing
    if (wasBusy && !running && !continuing) moments.push(index + 1)
  }
  return moments
}

t.test('subagents', async (t) => {
  const { agent, model } = await started(t)
  const ended = (name) => agent.next('notice', ({ text }) => text.endsWith(name))

  /** A call that starts a subagent, which reports when it is released. */
  function subagent(name) {
    const pause = hold()
    model.replyTo(`TASK ${name}`, pause, `REPORT ${name}`)
    return { ...pause, call: tool('Agent', { description: name, prompt: `TASK ${name}` }) }
  }

  /** Starts a turn that makes these calls and then waits. */
  async function heldTurn(...calls) {
    const pause = hold()
    if (calls.length > 0) model.reply(...calls)
    model.reply(pause, 'Done')
    agent.send('go on')
    await pause.reached
    return pause
  }

  await t.test('three look finished once, at the end, though a command goes on', async (t) => {
    const [one, two, three] = ['one', 'two', 'three'].map(subagent)
    const server = tool('Bash', { command: 'sleep 600', description: 'server', run_in_background: true })
    model.reply(one.call, two.call, three.call, server)
    await agent.turn('delegate')
    t.same(
      tasksOf(agent).map(({ kind }) => kind),
      ['agent', 'agent', 'agent', 'command'],
    )
    const pause = hold()
    model.replyTo('REPORT one', pause, 'Noted')
    model.replyTo('REPORT three', 'All done')
    one.release()
    await pause.reached
    two.release()
    await ended('two')
    three.release()
    await ended('three')
    pause.release()
    const [moment] = await until(() => finishes(agent.events).length > 0 && finishes(agent.events))
    const before = agent.events.slice(0, moment)
    t.equal(only(before, 'assistant_text').at(-1).text, 'All done')
    t.equal(before.at(-1).type, 'turn_end')
    t.equal(only(before, 'turn_end').length, 3, 'and no turn is empty')
    t.same(named(agent), ['server'])
  })

  /** Resolves when the session next looks finished. */
  function finish() {
    const { length } = finishes(agent.events)
    return until(() => finishes(agent.events).length > length, 'the end of the work')
  }

  await t.test('a report that is read in the middle of a turn causes no other', async (t) => {
    const [quick, pause] = [subagent('quick'), hold()]
    model.reply(quick.call)
    model.reply(pause, tool('Bash', { command: 'echo hi' }))
    const finished = finish()
    agent.send('delegate')
    await pause.reached
    quick.release()
    await ended('quick')
    pause.release()
    await finished
    t.match(model.requests.at(-1).said, 'REPORT quick')
  })

  await t.test("Stop ends its turn's subagent, and spares earlier ones, with their reports", async (t) => {
    const [early, done, own] = ['early', 'done', 'own'].map(subagent)
    const pause = await heldTurn(early.call, done.call)
    const { length } = agent.all('turn_end')
    pause.release()
    await until(() => agent.all('turn_end').length > length)
    await heldTurn(own.call)
    done.release()
    await ended('done')
    model.replyTo('REPORT done', 'Heard of it')
    agent.handle({ type: 'interrupt' })
    await agent.next('turn_end', ({ reason }) => reason === 'interrupted')
    await agent.next('assistant_text', ({ text }) => text === 'Heard of it')
    t.match(await ended('own'), { text: /stopped/ })
    await until(() => named(agent).join() === 'server,early' && agent.all('turn_end').length === length + 3)

    const finished = finish()
    agent.handle({ type: 'stop_task', taskId: tasksOf(agent)[1].id })
    await finished
    t.same(named(agent), ['server'], 'stop_task ends one')
  })

  await t.test('Stop between turns ends everything, and starts no turn', async (t) => {
    const { length } = agent.all('turn_end')
    model.reply(subagent('last').call, tool('CronCreate', { cron: '0 0 1 1 *', prompt: 'party' }))
    agent.send('delegate')
    await until(() => agent.all('turn_end').length > length)
    const from = agent.events.length
    agent.handle({ type: 'interrupt' })
    await until(() => tasksOf(agent).length === 0)
    t.notOk(agent.all('background').at(-1).continuing)
    model.replyTo('what now', 'Nothing')
    agent.send('what now')
    await agent.next('assistant_text', ({ text }) => text === 'Nothing')
    t.same(only(agent.events.slice(from), 'turn_start'), [])
    t.same(
      only(agent.events.slice(from), 'notice').map(({ code }) => code),
      Array(3).fill('background_task'),
    )
    t.match(model.requests.at(-1).said, /stopped the background task \w+ \(last\)/)
  })
})

t.test("Stop withdraws the card of its turn's subagent, and leaves an earlier one's to be answered", async (t) => {
  const { agent, model } = await started(t)
  for (const name of ['early', 'own']) model.replyTo(`TASK ${name}`, tool('Bash', { command: `touch ${name}` }))
  model.reply(tool('Agent', { description: 'early', prompt: 'TASK early' }))
  await agent.turn('delegate')
  const early = await agent.next('approval_request')
  model.reply(tool('Agent', { description: 'own', prompt: 'TASK own' }))
  model.reply(hold())
  agent.send('delegate again')
  const own = await agent.next('approval_request')
  agent.handle({ type: 'interrupt' })
  await Promise.all([agent.next('turn_end'), agent.next('approval_withdrawn')])
  agent.answer(early, 'allow')
  t.notOk((await agent.next('tool_result', ({ id }) => id === early.callId)).isError)
  t.same(
    agent.all('approval_withdrawn').map(({ id }) => id),
    [own.id],
  )
})

t.test('schedules are background work, and a restart restores them or says so', async (t) => {
  const { model, ready } = await setUp(t)
  const agent = await ready({ trusted: true })
  const cron = (prompt, more) => tool('CronCreate', { cron: '0 0 1 1 *', prompt, ...more })
  const prompts = (agent) =>
    named(agent)
      .map((description) => description.split(': ').at(-1))
      .toSorted()
  const idOf = (prompt) => tasksOf(agent).find(({ description }) => description.endsWith(prompt)).id

  const pause = hold()
  model.reply(cron('kept'), cron('deleted'), cron('stopped'), cron('durable', { durable: true }))
  model.reply(pause)
  agent.send('schedule')
  await pause.reached
  agent.handle({ type: 'interrupt' })
  await agent.next('turn_end')
  t.same(prompts(agent), ['deleted', 'durable', 'kept', 'stopped'], 'from a turn that was stopped too')
  t.match(agent.all('background').at(-1), { count: 4, tasks: [{ kind: 'schedule' }], continuing: undefined })

  const stopped = idOf('stopped')
  agent.handle({ type: 'stop_task', taskId: stopped })
  const wakeup = tool('ScheduleWakeup', { delaySeconds: 3600, reason: 'Later', prompt: 'wake', noop: false })
  model.reply(tool('CronDelete', { id: idOf('deleted') }), wakeup)
  await agent.turn('change them')
  t.same(prompts(agent), ['durable', 'kept', 'wake'])
  t.match(model.requests.at(-2).said, `stopped the scheduled job ${stopped}`)

  await agent.close()
  const resumed = await ready({ trusted: true, resume: agent.all('identified')[0].agentSessionId })
  await resumed.turn('hello')
  t.same(prompts(resumed), ['durable', 'kept'])
  t.match(
    resumed
      .all('notice')
      .map(({ code, text }) => `${code} ${text}`)
      .join('\n'),
    /^schedule_lost .*: wake$/,
  )
})

// Claude Code fires nothing sooner than the next minute.
t.test('a stopped schedule is refused when it fires, and one that fires once is then dropped', async (t) => {
  const schedules = new Schedules(new SavedState(tempFolder()), tempFolder())
  const long = 'x'.repeat(2000)
  const prompts = { once: 'remind', stopped: 'poll', long, twin: 'same', live: 'same', loop: '<<autonomous-loop>>' }
  schedules.listed(Object.entries(prompts).map(([id, prompt]) => ({ id, prompt, recurring: id !== 'once' })))
  for (const id of ['stopped', 'long', 'twin', 'loop']) schedules.stop(id)
  const fired = ['remind', 'poll', long, 'same', 'The expanded loop prompt']
  t.same(
    fired.map((prompt) => schedules.fired(prompt)),
    [true, false, false, true, false],
  )
  t.same(
    schedules.tasks.map(({ id }) => id),
    ['live'],
  )
})
