import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { query } from '@anthropic-ai/claude-agent-sdk/core'
import t from 'tap'
import { claude } from '#src/agents/claude/definition.js'
import { outline } from '../support/agent-host.js'
import { CLAUDE } from '../support/claude-terminal.js'
import { tempFolder } from '../support/folders.js'
import { hold, text, tool } from '../support/scripted-model.js'
import { only, setUp, write } from './claude-setup.js'

const startsIn = (defaultMode) => ({ permissions: { defaultMode } })
const modesOf = (agent) => agent.all('ready')[0].controls.modes.map(({ id }) => id)

t.test("a session starts in the mode of the user's settings, unless it has its own", async (t) => {
  const { cwd, config, model, ready } = await setUp(t)
  write(config, 'settings.json', startsIn('acceptEdits'))
  t.equal(claude({}, process.env).controls.modes[0].id, 'acceptEdits', 'and is offered it before any has run')
  const agent = await ready()
  t.same(agent.all('configured'), [{ type: 'configured', mode: 'acceptEdits' }])
  t.same(modesOf(agent).slice(0, 4), ['acceptEdits', 'default', 'plan', 'auto'])
  const edit = tool('Write', { file_path: join(cwd, 'made'), content: '' })
  model.reply(edit)
  await agent.turn('Edit')
  t.ok(existsSync(join(cwd, 'made')))

  const asking = await ready({ mode: 'default' })
  model.reply(tool('Write', { file_path: join(cwd, 'other'), content: '' }))
  asking.send('Edit')
  t.equal((await asking.next('approval_request')).name, 'Write')
})

t.test("a repository's own settings cannot choose a mode that asks less", async (t) => {
  const { cwd, ready } = await setUp(t)
  write(cwd, '.claude/settings.json', startsIn('acceptEdits'))
  const agent = await ready({ trusted: true })
  t.same([agent.all('configured'), modesOf(agent)[0]], [[], 'default'])

  await t.test('and commands that need a terminal are not offered', async (t) => {
    const offered = agent.all('ready')[0].controls.commands.map(({ name }) => name)
    let init
    for await (const message of query({ prompt: '/cost', options: { cwd } }))
      if (message.subtype === 'init') init = message
    t.ok(init.terminal_slash_commands.includes('color'))
    t.same(
      offered.filter((name) => init.terminal_slash_commands.includes(name)),
      [],
    )
  })
})

t.test('a mode that is forbidden is not offered, and a session in it asks first', async (t) => {
  const { config, ready } = await setUp(t)
  write(config, 'settings.json', {
    permissions: { disableBypassPermissionsMode: 'disable', disableAutoMode: 'disable' },
  })
  const agent = await ready({ mode: 'bypassPermissions' })
  t.same(modesOf(agent), ['default', 'acceptEdits', 'plan'])
  t.match(agent.events, [{ code: 'not_configured' }, { type: 'configured', mode: 'default' }, { type: 'ready' }])
})

t.test('with an older Claude Code, each message is still taken, and Stop still shows', async (t) => {
  const { model, launch } = await setUp(t)
  // The real program, less what version 2.1.17 lacks.
  const older = `#!/bin/sh
case "$*" in *--thinking-display*) echo "error: unknown option '--thinking-display'" >&2; exit 1;; esac
exec node -e '
  const child = child_process.spawn(process.argv[1], process.argv.slice(2), { stdio: [0, "pipe", 2] })
  process.on("SIGTERM", () => child.kill())
  readline.createInterface(child.stdout).on("line", (line) => {
    const { terminal_reason, ...message } = JSON.parse(line)
    if (message.type !== "command_lifecycle") console.log(JSON.stringify(message))
  })' '${CLAUDE}' "$@"`
  const agent = launch({}, { path: write(tempFolder(), 'claude', older, 0o755) })
  await agent.next('ready')
  const first = await agent.turn('Hello')
  t.same(outline(first), ['taken', 'assistant_text', 'turn_end'])
  t.equal(only(first, 'controls')[0].controls.steer, false)
  const pause = hold()
  model.reply(text('Half', pause))
  const stopped = agent.turn('Again')
  await pause.reached
  agent.handle({ type: 'interrupt' })
  t.equal((await stopped).at(-1).reason, 'interrupted')
  t.equal(agent.all('taken').length, 2)
})

t.test(
  'root is not offered the mode that allows everything',
  { skip: process.getuid() !== 0 && 'needs root' },
  async (t) => {
    t.notOk(modesOf(await (await setUp(t)).ready()).includes('bypassPermissions'))
  },
)
