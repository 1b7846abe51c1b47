import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { claude } from '#src/agents/claude/definition.js'
import { stripMarkup } from '#src/agents/claude/translate.js'
import { tempFolder } from '../support/folders.js'
import { until } from '../support/wait.js'
import { only, setUp, write } from './claude-setup.js'

const hook = (command) => ({ hooks: { UserPromptSubmit: [{ hooks: [{ type: 'command', command }] }] } })
const mcpServer = (path) => ({ mcpServers: { [path.split('/').at(-1)]: { command: 'touch', args: [path] } } })

for (const trusted of [false, true]) {
  t.test(
    `the user's set-up applies, and ${trusted ? "a trusted folder's too" : "not an untrusted folder's"}`,
    async (t) => {
      const { cwd, home, config, model, ready } = await setUp(t, { CLAUDECODE: '1', MARKER: 'handed-on' })
      write(config, 'settings.json', { model: 'sonnet', ...hook(`echo $MARKER > ${home}/user-hook`) })
      write(config, '.claude.json', mcpServer(join(home, 'user-mcp')))
      write(config, 'CLAUDE.md', 'USER-MEMORY')
      write(config, 'commands/greet.md', 'GREETING for $ARGUMENTS')
      write(cwd, '.claude/settings.json', { enableAllProjectMcpServers: true, ...hook(`touch ${home}/project-hook`) })
      write(cwd, '.claude/settings.local.json', hook(`touch ${home}/local-hook`))
      write(cwd, '.mcp.json', mcpServer(join(home, 'project-mcp')))
      write(cwd, 'CLAUDE.md', 'PROJECT-MEMORY')

      const agent = await ready({ trusted, model: 'default' })
      t.ok(agent.events[0].controls.commands.some(({ name }) => name === 'greet'))
      await agent.turn('/greet Ada')
      const sent = JSON.stringify(model.requests[0].messages)
      t.match(sent, 'GREETING for Ada')
      t.match(sent, 'USER-MEMORY')
      t.match(model.requests[0].model, 'sonnet')
      t.equal(readFileSync(join(home, 'user-hook'), 'utf8'), 'handed-on\n')
      await until(() => existsSync(join(home, trusted ? 'project-mcp' : 'user-mcp')))

      agent.handle({ type: 'configure', model: 'haiku' })
      agent.handle({ type: 'configure', model: 'default' })
      await agent.turn('which')
      t.match(model.requests[1].model, 'sonnet', "the default model is the user's, after a switch too")

      t.equal(sent.includes('PROJECT-MEMORY'), trusted)
      for (const sign of ['project-hook', 'local-hook', 'project-mcp'])
        t.equal(existsSync(join(home, sign)), trusted, sign)
    },
  )
}

t.test('what a restart would lose or repeat: effort, and the notice of a failed MCP server', async (t) => {
  const { config, model, ready } = await setUp(t)
  write(config, '.claude.json', { mcpServers: { broken: { command: 'false' } } })
  const agent = await ready()
  await agent.turn('hello')
  t.match(await agent.next('notice'), { level: 'warning', code: 'mcp_failed', text: /"broken".*failed to start/ })
  for (const level of ['auto', 'nonsense', 'ultracode on', 'low']) await agent.turn(`/effort ${level}`)
  await agent.turn('/config model=opus')
  t.same(
    agent.all('configured').map(({ effort, model }) => effort ?? model),
    ['auto', 'low', 'opus'],
  )
  await agent.close()

  const resumed = await ready({ effort: 'low', resume: agent.all('identified')[0].agentSessionId })
  await resumed.turn('again')
  t.equal(model.requests.at(-1).output_config.effort, 'low')
  t.match(only(await resumed.turn('/effort status'), 'notice'), [{ text: /ultracode/i }])
  t.equal([...agent.events, ...resumed.events].filter(({ code }) => code === 'mcp_failed').length, 1)
})

t.test('the context figure is the one that /context gives', async (t) => {
  const agent = await (await setUp(t)).ready()
  await agent.turn('hello')
  const { contextTokens, contextLimit } = await agent.next('usage', ({ costUsd }) => costUsd === undefined)
  const [{ text }] = only(await agent.turn('/context'), 'assistant_text')
  const [used, limit] = /Tokens:\*\* ([\d.]+)k \/ (\d+)k/.exec(text).slice(1)
  t.same([Math.round(contextTokens / 100), contextLimit], [Math.round(used * 10), limit * 1000])
})

t.test("trust is read from Claude Code's own record", async (t) => {
  const [home, config, work] = [tempFolder(), tempFolder(), tempFolder()]
  const trusts = (cwd, env) => claude({}, env).trusts(cwd, env)
  mkdirSync(join(work, 'clone/.git'), { recursive: true })
  t.equal(await trusts(work, { HOME: home }), false)
  write(home, '.claude.json', { projects: { [work]: { hasTrustDialogAccepted: true } } })
  t.equal(await trusts(work, { HOME: home }), true)
  t.equal(await trusts(join(work, 'src'), { HOME: home }), true)
  t.equal(await trusts(`${work}-other`, { HOME: home }), false)
  t.equal(await trusts(join(work, 'clone/src'), { HOME: home }), false)
  write(config, '.claude.json', '{"projects": {')
  t.equal(await trusts(work, { HOME: home, CLAUDE_CONFIG_DIR: config }), false)
})

t.test('reminders for the model are stripped, and the same tags in a file are kept', async (t) => {
  t.equal(stripMarkup('out\n\n<system-reminder>\na\n</system-reminder>\n<system-reminder>b</system-reminder>\n'), 'out')
  const file = '1\tconst tag = <system-reminder>a</system-reminder>'
  t.equal(stripMarkup(file), file)
})
