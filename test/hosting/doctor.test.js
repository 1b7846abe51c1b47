import { chmodSync, existsSync, mkdirSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { oldCopies } from '#plugins/transcript-storage/sqlite/old-copies.js'
import { tempFolder } from '../support/folders.js'
import { LINUX } from '../support/processes.js'
import { startProxy } from '../support/proxy.js'
import { bareEnv, holdfast, startServer } from '../support/server.js'
import { until } from '../support/wait.js'

async function doctor(data, env) {
  const { code, stdout } = await holdfast(['doctor', '--json', '--data', data], { env: { ...bareEnv(), ...env } })
  const findings = JSON.parse(stdout).findings.map(({ about, level, text }) => [about, `${level}: ${text}`])
  return { code, ...Object.fromEntries(findings) }
}

t.test('a sound set-up passes, and a proxy that is down or a folder that others can read does not', async (t) => {
  const server = await startServer(t, { args: [] })
  const proxy = await startProxy(t, server.url)
  await server.call('PUT', '/v1/public-url', { url: proxy.url })
  const loggedIn = { ANTHROPIC_API_KEY: 'test-key', ANTHROPIC_BASE_URL: server.url }
  t.match(await doctor(server.data, loggedIn), {
    code: 0,
    'Data folder': /^ok/,
    Server: /^ok/,
    'Public URL': /^note.*sockets included.*HTTPS/,
    'Claude Code': /^ok/,
  })

  proxy.refuse()
  chmodSync(server.data, 0o755)
  t.match(await doctor(server.data), {
    code: 1,
    'Data folder': /^problem.*chmod 700/,
    'Public URL': /^problem.*Check that the proxy runs/,
    'Claude Code': /^problem.*Run `claude` and log in/,
  })
})

t.test('each missing program and a damaged database come with their fix', async (t) => {
  const data = tempFolder()
  writeFileSync(join(data, 'holdfast.db'), 'This is no database. '.repeat(100))
  const env = {
    PATH: tempFolder(),
    HOLDFAST_TERMINAL: '1',
    HOLDFAST_CLAUDE_PATH: '/missing/claude',
    HOLDFAST_AGENT: 'mine=absent acp',
  }
  t.match(await doctor(data, env), {
    code: 1,
    'Data folder': /^problem.*`holdfast repair` or restore a backup/,
    Server: /^note.*holdfast serve/,
    'Claude Code': /^problem.*--claude-path/,
    mine: /^problem: absent is not on the PATH/,
    tmux: /^problem.*apt install tmux/,
  })
})

t.test('a tmux that is too old for terminal mode is named, and is a problem only in that mode', async (t) => {
  const PATH = tempFolder()
  const install = (version) => writeFileSync(join(PATH, 'tmux'), `#!/bin/sh\necho tmux ${version}`, { mode: 0o755 })
  const finding = async (env) => (await doctor(tempFolder(), { PATH, HOLDFAST_CLAUDE_PATH: '/missing', ...env })).tmux
  install('3.1c')
  t.match(await finding({ HOLDFAST_TERMINAL: '1' }), /^problem.*tmux 3\.1c\. Install 3\.2 or newer/)
  t.match(await finding(), /^note.*3\.2 or newer/)
  install('3.2a')
  t.equal(await finding({ HOLDFAST_TERMINAL: '1' }), 'ok: It is tmux 3.2a.')
})

t.test('commands name a suspended server, and leave it as it is', LINUX, async (t) => {
  const server = await startServer(t)
  server.child.kill('SIGSTOP')
  const results = await Promise.all(['doctor', 'stop', 'pair'].map((verb) => holdfast([verb, '--data', server.data])))
  server.child.kill('SIGCONT')
  for (const result of results) t.match(result, { code: 1, stderr: `kill -CONT ${server.pid}` })
  t.match(await server.request('GET', '/v1/sessions'), { status: 200 })
})

t.test('copies that an upgrade or a restore set aside are named, and expire', async (t) => {
  const data = tempFolder()
  const [fresh, old, others] = ['holdfast.db.format-2', 'before-restore-2020-01-02T03-04-05.678Z', 'before-lunch']
  writeFileSync(join(data, fresh), Buffer.alloc(5000))
  for (const name of [old, others]) {
    mkdirSync(join(data, name, 'blobs'), { recursive: true })
    utimesSync(join(data, name), 1e9, 1e9)
  }
  await startServer(t, { data })
  await until(() => !existsSync(join(data, old)))
  t.ok(existsSync(join(data, others)))
  t.match(await doctor(data, { HOLDFAST_CLAUDE_PATH: '/missing' }), { 'Old copy': /format-2 \(5 KB\).*removes it on/ })
})

t.test('a copy that format 1 would have kept for good has its full time after the upgrade', async (t) => {
  const data = tempFolder()
  const old = join(data, 'before-restore-2020-01-02T03-04-05.678Z')
  mkdirSync(old)
  utimesSync(old, 1e9, 1e9)
  writeFileSync(join(data, 'holdfast.db.format-1'), '')
  t.same(
    (await oldCopies(data)).map(({ expiresAt }) => expiresAt > Date.now()),
    [true, true],
  )
})
