// The real Claude Code does no work that its keeper cannot record.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { claude } from '#src/agents/claude/definition.js'
import { keeperRunner } from '#src/keeper/link/runner.js'
import { claudeEnv } from '../support/claude.js'
import { tempFolder } from '../support/folders.js'
import { newId, reader } from '../support/keeper.js'
import { isAlive, isStopped, LINUX, processesWith } from '../support/processes.js'
import { hold, scriptedModel, tool } from '../support/scripted-model.js'
import { until } from '../support/wait.js'

t.jobs = 2

async function start(t, mode) {
  const [model, home, data, cwd] = [await scriptedModel(t), tempFolder(), tempFolder(), tempFolder()]
  const env = claudeEnv({ home, modelUrl: model.url })
  const runner = keeperRunner({ data, agents: [claude({}, env)], env })
  t.teardown(() => runner.sweep(new Set()))
  const seen = reader(runner.start(newId(), 'claude', { cwd, trusted: false, mode, folder: join(data, 'files') }))
  await seen.to('ready')
  const pidOf = (words) => processesWith(data).find(({ command }) => command.includes(words)).pid
  const say = (id) => seen.link.send(id, { type: 'prompt', messageId: id, text: 'Go' })
  return { model, cwd, seen, say, keeper: pidOf('main.js'), agent: pidOf('--output-format'), pidOf }
}

t.test('with a card open, Claude does nothing after its keeper is killed', LINUX, async (t) => {
  const { model, cwd, seen, say, keeper, agent, pidOf } = await start(t, 'acceptEdits')
  model.reply(tool('Bash', { command: 'node -e 0' }))
  model.reply(tool('Write', { file_path: join(cwd, 'made'), content: '' }))
  say('m1')
  await seen.to('approval_request')
  // With no server, and a reaper that is slow to start.
  seen.link.detach()
  const reaper = pidOf('reaper.js')
  process.kill(reaper, 'SIGSTOP')
  process.kill(keeper, 'SIGKILL')
  await until(() => !isAlive(agent) || isStopped(agent))
  process.kill(reaper, 'SIGCONT')
  await until(() => !isAlive(agent))
  t.same([model.requests.length, existsSync(join(cwd, 'made'))], [1, false])
})

t.test('a paused Claude takes no step, goes on where it was, and can be stopped', LINUX, async (t) => {
  const { model, cwd, seen, say, agent } = await start(t, 'acceptEdits')
  const [first, second] = [hold(), hold()]
  model.reply(first, tool('Write', { file_path: join(cwd, 'one'), content: 'one' }))
  model.reply(second, 'Never said')
  say('m1')
  await first.reached
  seen.link.pause(true)
  await until(() => isStopped(agent))
  first.release()
  // More than a pipe holds: the keeper must not hang on writing it.
  seen.link.send('m2', { type: 'prompt', messageId: 'm2', text: 'word '.repeat(60_000) })
  while (!seen.handed.includes('m2')) await seen.next()
  t.same([model.requests.length, existsSync(join(cwd, 'one')), isStopped(agent)], [1, false, true])

  seen.link.pause(false)
  await second.reached
  t.equal(readFileSync(join(cwd, 'one'), 'utf8'), 'one')
  seen.link.pause(true)
  await until(() => isStopped(agent))
  seen.link.send('stop', { type: 'interrupt' })
  await seen.to('turn_end')
  t.equal(seen.events.find(({ type }) => type === 'turn_end').reason, 'interrupted')
  await until(() => isStopped(agent))
  seen.link.release()
  await seen.toEnd()
  t.same([model.requests.length, isAlive(agent)], [2, false])
})
