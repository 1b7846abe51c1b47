// What other systems write, ask for or get wrong.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import WebSocket from 'ws'
import { posterTo } from '#plugins/notifications/notify-url.js'
import { loadSettings, saveSettings } from '#src/cli/settings.js'
import { connect, viewWhen } from '../client/support.js'
import { tempFolder } from '../support/folders.js'
import { startPushService } from '../support/push.js'
import { startServer } from '../support/server.js'

const service = await startPushService(t)
const server = await startServer(t, { env: service.env })

t.test('settings.json is read in UTF-16, and what JSON does not allow is named', async (t) => {
  const data = tempFolder()
  function load(content) {
    writeFileSync(join(data, 'settings.json'), content)
    return loadSettings({ data })
  }
  for (const [mistake, cause] of [
    ['// mine\n"port": 1', 'line 3 has a comment'],
    ['"port": 1,', 'line 3 has a comma'],
    ['“port”: 1', 'line 3 has a single or curly quote'],
    ['"claudePath": "C:\\Users\\me"', 'line 3 has a single backslash'],
    ['"port" 1', 'it is not JSON'],
  ]) {
    t.throws(() => load(`{\n"publicUrl": "https://a.example",\n${mistake}\n}`), new RegExp(`settings.json: ${cause}`))
  }
  const wide = () => Buffer.from('\ufeff{"claudePath": "日本"}\r\n', 'utf16le')
  for (const bytes of [wide(), wide().swap16(), wide().subarray(2)]) t.equal(load(bytes).claudePath, '日本')
  await saveSettings(data, { port: 1 })
  t.match(loadSettings({ data }), { port: 1, claudePath: '日本' })
})

t.test('a device whose compressed sockets fail goes on without compression', async (t) => {
  const tries = []
  class Failing extends WebSocket {
    emit(name, ...rest) {
      if (name === 'open' && this.url.includes('/sessions/')) tries.push(this.extensions)
      return name === 'message' && this.extensions ? this.terminate() : super.emit(name, ...rest)
    }
  }
  const client = connect(t, { url: server.url, token: server.token, WebSocket: Failing }, { compress: true })
  for (const _ of ['first', 'second'])
    await viewWhen(client.open((await server.createSession()).id), ({ live }) => live)
  t.same(tries, ['permessage-deflate', 'permessage-deflate', '', ''])
})

t.test('a push service gets the same token each time, after a restart too', async (t) => {
  async function tokenAt(host) {
    await server.call('PUT', '/v1/push/subscription', service.browser(host).subscription)
    await server.call('POST', '/v1/push/test')
    return service.requests.at(-1).headers.authorization
  }
  const token = await tokenAt('web.push.apple.com')
  t.not(await tokenAt('fcm.googleapis.com'), token)
  t.equal(await tokenAt('web.push.apple.com'), token)
  await server.restart()
  t.equal(await tokenAt('web.push.apple.com'), token)
})

t.test(
  "Discord gets `content` within its limit, in which an agent's text mentions nobody and links nowhere",
  async (t) => {
    const post = posterTo(`${service.url}/discord`, true, { describe: () => ({ phoneUrl: 'https://desk.example' }) })
    await post({ kind: 'finished', title: 'Done', body: `@everyone [a](b) ${'*'.repeat(3000)}`, sessionId: 's1' })
    const { content, allowed_mentions } = JSON.parse(service.requests.at(-1).body)
    t.match(content, /^Done\n@everyone \\\[a\\\]\(b\) (\\\*)+\n<https:\/\/desk\.example\/#\/s\/s1>$/)
    t.ok(content.length <= 2000)
    t.same(allowed_mentions, { parse: [] })
  },
)
