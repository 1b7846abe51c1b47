import { writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import t from 'tap'
import { catalog } from '#src/agents/catalog.js'
import { tempFolder } from '../support/folders.js'
import { holdfast } from '../support/server.js'
import { startScripted } from './acp-setup.js'

/** The agents of a machine that has these programs, by name. */
async function offered(programs, ...agent) {
  const PATH = tempFolder()
  for (const name of programs) writeFileSync(join(PATH, name), '', { mode: 0o755 })
  return Object.fromEntries((await catalog({ env: { PATH }, agent })).map((each) => [each.name, each]))
}

t.test('known agents are offered when they are installed', async (t) => {
  t.same(Object.keys(await offered([])), ['claude', 'demo'])
  const agents = await offered(['gemini', 'opencode', 'codex-acp'])
  t.same(Object.keys(agents), ['claude', 'codex', 'gemini', 'opencode', 'demo'])
  t.notOk(agents.gemini.outside, 'Gemini CLI has no sessions to list')
  t.match(
    (await offered(['codex'])).codex.description,
    `npm install -g @${parseInt(process.versions.node) < 22 ? 'zed-industries' : 'agentclientprotocol'}/codex-acp`,
  )
})

t.test('a command is split as a shell would, and nothing in it is expanded', async (t) => {
  const { mine } = await offered([], `mine=./bin/agent --say 'a b' "it's" c\\ d=e $HOME ; *`)
  t.same(mine.options.command, [resolve('bin/agent'), '--say', 'a b', "it's", 'c d=e', '$HOME', ';', '*'])
  t.match(mine, { ownTrust: true, description: /own settings decide whether it asks/ })
})

t.test('a known program keeps its safe set-up under any name, and replaces the one of its name', async (t) => {
  const { gemini, work } = await offered(['gemini'], 'gemini=gemini --acp -m x', 'work=/opt/opencode acp')
  t.match(gemini.options, { label: 'Gemini CLI', command: { 3: 'x' }, askingMode: { id: 'default' } })
  t.ok(work.options.openCode)
})

t.test('a known agent is recognised behind a launcher, but not where its set-up would not reach it', async (t) => {
  for (const [command, login] of [
    ['npx -y opencode-ai@latest acp', 'opencode auth login'],
    ['env A=1 npx --registry http://localhost @google/gemini-cli@0.72 --acp', 'gemini'],
    ['/usr/bin/env -u A B=2 nice -n 5 /opt/opencode acp', 'opencode auth login'],
    ['pnpm dlx @agentclientprotocol/codex-acp', 'codex login'],
    ['node /lib/node_modules/@google/gemini-cli/bundle/index.js --acp', 'gemini'],
    ['mise exec node@22 -- codex-acp', 'codex login'],
    ["bash -lc 'exec opencode acp'", 'opencode auth login'],
    ["zsh -ic 'opencode acp'", 'opencode auth login'],
    ["bash -o pipefail -ec '. ~/.nvm/nvm.sh; cd /srv&&gemini --acp 2>log'", 'gemini'],
    ["sh -c 'gemini --version; other --acp'", undefined],
    [`sh -c 'other --prompt "a; gemini"'`, undefined],
    ['npx -y other --model gemini', undefined],
    ['env -i opencode acp', undefined],
    ['docker run -i image opencode acp', undefined],
  ]) {
    t.equal((await offered([], `mine=${command}`)).mine.options.login, login, command)
  }
})

t.test("an agent is told the folder's trust, whatever its environment says", async (t) => {
  const { options } = (await offered([], `mine=env 'OPENCODE_CONFIG_CONTENT={"plugin":["own"]}' opencode acp`)).mine
  const { command: _, ...setup } = options
  process.env.OPENCODE_DISABLE_PROJECT_CONFIG = '0'
  for (const trusted of [false, true]) {
    const [{ env }] = (await startScripted(t, {}, { trusted }, setup)).got('start')
    t.equal(env.OPENCODE_DISABLE_PROJECT_CONFIG, trusted ? '0' : '1')
    t.match(env.OPENCODE_SERVER_PASSWORD, /^.{32}/, 'and its port gets a password')
    t.match(JSON.parse(env.OPENCODE_CONFIG_CONTENT).plugin, ['own', [/opencode-plugin/]], "and the user's plugins stay")
  }
})

t.test('a bad --agent is refused with the cause', async (t) => {
  for (const [flags, cause] of [
    [['goose acp'], /NAME=COMMAND/],
    [['goose acp --key=secret'], /^(?!.*secret).*NAME=COMMAND/],
    [['=goose'], /a name is/],
    [['a/b=goose'], /a name is/],
    [['goose= '], /empty/],
    [["goose=goose 'acp"], /quote/],
    [['goose=KEY=1 goose'], /env VARIABLE=value/],
    [['claude=goose'], /taken/],
    [['a=x', 'a=y'], /taken/],
  ]) {
    await t.rejects(offered([], ...flags), cause, flags.join(' '))
  }
  const { code, stderr } = await holdfast(['serve', '--data', tempFolder(), '--port', '0', '--agent', 'goose'])
  t.equal(code, 1)
  t.match(stderr, /^[^\n]*--agent takes NAME=COMMAND[^\n]*\n$/)
})
