// OpenCode is too large to install for a test, so the plugin's rules are judged here in the way that version 1.19 does.
import '../support/fresh-build.js'
import t from 'tap'
import { openCodeEnv } from '#src/agents/acp/opencode.js'

const OWN_RULES = {
  build: { '*': 'allow', external_directory: 'ask' },
  plan: { '*': 'allow', edit: 'deny' },
  explore: { '*': 'deny', read: 'allow', bash: 'allow' },
}

const matches = (pattern, text) =>
  new RegExp(`^${pattern.replaceAll('*', '.*').replace(/ \.\*$/, '( .*)?')}$`).test(text)

/** Gives a function from "AGENT TOOL INPUT" to the action of the last rule that matches. */
async function openCodeWith(config, { env = {}, loadsPlugins = true } = {}) {
  const { OPENCODE_PERMISSION, OPENCODE_CONFIG_CONTENT } = openCodeEnv(env, '/attached')
  config.permission = { ...config.permission, ...JSON.parse(OPENCODE_PERMISSION) }
  for (const [url, options] of loadsPlugins ? JSON.parse(OPENCODE_CONFIG_CONTENT).plugin : []) {
    for (const plugin of Object.values(await import(url))) await (await plugin({}, options)).config(config)
  }
  return (call) => {
    const [agent, tool, input = 'x'] = call.split(' ')
    return [OWN_RULES[agent], config.permission, config.agent?.[agent]?.permission ?? {}]
      .flatMap(Object.entries)
      .flatMap(([name, rule]) => (matches(name, tool) ? Object.entries(rule.length ? { '*': rule } : rule) : []))
      .findLast(([pattern]) => matches(pattern, input))[1]
  }
}

function expect(t, decide, actions) {
  for (const [action, calls] of Object.entries(actions)) for (const call of calls) t.equal(decide(call), action, call)
}

const mcp = { 'my.db': {} }

t.test('with no rules of the user, all that acts asks, and what OpenCode itself denies stays denied', async (t) => {
  expect(t, await openCodeWith({ mcp }), {
    ask: ['build bash', 'build edit', 'build webfetch', 'build my_db_drop', 'explore bash', 'build external_directory'],
    allow: ['build read', 'build external_directory /attached/file-1/*'],
    deny: ['plan edit', 'explore edit', 'explore my_db_drop'],
  })
})

t.test("the user's denials stay, and their leave to act becomes a question", async (t) => {
  const permission = { '*': 'allow', bash: { 'git*': 'allow', 'rm*': 'deny' }, 'my_db_d*': 'deny' }
  const agent = { build: { permission: { edit: { '*': 'allow', '*.pem': 'deny' } } } }
  expect(t, await openCodeWith({ mcp, permission, agent }), {
    ask: ['build bash git', 'build bash ls', 'build edit', 'build my_db_insert'],
    allow: ['build read'],
    deny: ['build bash rm', 'plan bash rm', 'build my_db_drop', 'build edit key.pem'],
  })
  expect(t, await openCodeWith({ mcp, permission: { '*': 'deny', bash: 'ask' } }), {
    ask: ['build bash'],
    deny: ['build edit', 'build read', 'build my_db_drop'],
  })
})

t.test('with OPENCODE_PERMISSION set, `allow` rules are kept too', async (t) => {
  const config = { permission: { bash: { 'git*': 'allow' } } }
  expect(t, await openCodeWith(config, { env: { OPENCODE_PERMISSION: '{"edit":"deny"}' } }), {
    ask: ['build bash ls'],
    allow: ['build bash git'],
    deny: ['build edit'],
  })
})

t.test('if the plugin does not load, nothing runs unasked', async (t) => {
  const decide = await openCodeWith({ mcp, permission: { bash: 'allow' } }, { loadsPlugins: false })
  expect(t, decide, { ask: ['build bash', 'build my_db_drop'] })
})
