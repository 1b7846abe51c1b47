import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { quote } from 'shlex'
import { button, openApp, reads, say } from '../support/browser.js'
import { user, writeSession } from '../support/claude-files.js'
import { claudeEnv } from '../support/claude.js'
import { tempFolder } from '../support/folders.js'
import { startPushService } from '../support/push.js'
import { repository } from '../support/repository.js'
import { scriptedModel, tool } from '../support/scripted-model.js'
import { startServer } from '../support/server.js'

const ACP_AGENT = [process.execPath, join(import.meta.dirname, '../agents/acp-agent.js')]

/** The main job, and then one use of each package and file that is loaded only on demand. */
export async function doesItsJob(t, command) {
  const [model, push, home] = [await scriptedModel(t), await startPushService(t), tempFolder()]
  const env = { ...claudeEnv({ home, modelUrl: model.url }), ...push.env }
  const acp = [...ACP_AGENT, JSON.stringify({ log: join(home, 'acp.log') })].map(quote).join(' ')
  const args = ['--agent', `other=${acp}`, '--public-url', 'https://holdfast.test']
  const server = await startServer(t, { command: [command], home, env, args })
  const options = { env: { ...env, HOLDFAST_DATA: server.data }, cwd: home }
  const holdfast = async (...args) => (await promisify(execFile)(command, args, options)).stdout
  const text = async (path) => (await server.fetch(path)).text()

  const phone = push.browser()
  await server.call('PUT', '/v1/push/subscription', phone.subscription)
  const { id } = await server.createSession({ agent: 'claude', cwd: repository({ old: '' }).root })
  model.reply(tool('Bash', { command: 'echo hello > made' }))
  model.reply('The marmalade is ready.')
  const page = await openApp(t, server, { route: `/s/${id}` })
  await say(page, 'Make a file')
  await button(page, /^Allow( once)?$/).click()
  await reads(page, 'The marmalade is ready.')
  await page.close()

  t.match(await server.call('GET', `/v1/sessions/${id}/file?path=made`), { text: 'hello\n' }, 'Claude Code works')
  t.match(await holdfast('search', 'marmalade'), /marmalade is ready/, 'search')
  t.match(await holdfast('export', id), /marmalade is ready/, 'export')
  t.match(await holdfast('pair'), /[▀▄█]{3}/, 'the QR code')
  writeSession(env.CLAUDE_CONFIG_DIR, [user('From a terminal')])
  t.match(await server.call('GET', '/v1/imports'), { imports: [{ title: 'From a terminal' }] }, 'imports')
  await server.call('POST', '/v1/push/test')
  t.ok(await phone.gets(1), 'Web Push')
  t.match(await text('/metrics'), /^holdfast_/m, 'metrics')
  t.match(await text('/docs'), /swagger-ui-bundle\.js/, '/docs')
  t.match(await text('/docs/swagger-ui-bundle.js'), /SwaggerUIBundle/)
  t.match(await text('/openapi.yaml'), /^openapi: /m)

  const other = await server.createSession({ agent: 'other' })
  t.match(await holdfast('send', other.id, 'Hello', '--wait'), /Heard: Hello/, 'an ACP agent, from the command line')
}
