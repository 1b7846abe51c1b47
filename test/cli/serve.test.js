import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { tempFolder } from '../support/folders.js'
import { LINUX } from '../support/processes.js'
import { needs } from '../support/programs.js'
import { bareEnv, BIN, holdfast, startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const ROOT = join(import.meta.dirname, '../..')
const server = await startServer(t, { args: [] })
const data = ['--data', server.data]

t.test('`token create` prints a token and nothing else, which works at once', async (t) => {
  const { stdout, stderr } = await holdfast(['token', 'create', 'script', ...data])
  t.match([stdout, stderr], [/^hf_[\w-]{43}\n$/, /^$/])
  t.equal((await server.request('GET', '/v1/sessions', undefined, stdout.trim())).status, 200)
})

t.test('`pair` prints a link and a code, and a QR code only if a phone can reach the link', async (t) => {
  const { stdout } = await holdfast(['pair', ...data])
  const [, code] = stdout.match(new RegExp(`${server.url}/#pair=(\\S+)`))
  t.match(stdout, `Code:  ${code}`)
  t.notMatch(stdout, '█')
  t.equal((await server.request('POST', '/v1/pair', { code, name: 'Browser' })).status, 201)

  const env = { ...bareEnv(), HOLDFAST_PUBLIC_URL: 'https://box.example/x' }
  t.match(await holdfast(['pair', '--data', tempFolder()], { env }), {
    stdout: /https:\/\/box.example\/x\/#pair=[^]*█/,
    stderr: 'No server',
  })
})

t.test('`serve` shows a pairing code to a terminal only', { ...needs('script', 'bsdutils'), ...LINUX }, async (t) => {
  const folder = tempFolder()
  const child = spawn('script', ['-qc', '"$NODE" "$BIN" serve --port 0', '/dev/null'], {
    env: { ...bareEnv(), NODE: process.execPath, BIN, HOLDFAST_DATA: folder },
  })
  const closed = once(child, 'close')
  let output = ''
  child.stdout.on('data', (chunk) => (output += chunk))
  t.ok(await until(() => output.includes('#pair=')))
  t.match(server.output, /holdfast(\.cjs)? pair --data /)
  await holdfast(['stop', '--data', folder])
  await closed
})

t.test('a flag beats a variable, which beats the settings file, however that was saved', async (t) => {
  const folder = tempFolder()
  writeFileSync(join(folder, 'settings.json'), '\ufeff{\r\n  "publicUrl": "https://file.example"\r\n}\r\n')
  const own = await startServer(t, { data: folder })
  const publicUrl = async () => (await own.call('GET', '/v1/server')).publicUrl
  t.equal(await publicUrl(), 'https://file.example')
  own.env.HOLDFAST_PUBLIC_URL = 'https://variable.example'
  await own.restart()
  t.equal(await publicUrl(), 'https://variable.example')
  own.flags.publicUrl = 'https://flag.example'
  await own.restart()
  t.equal(await publicUrl(), 'https://flag.example')
})

t.test('a wrong setting is refused, naming where it came from', async (t) => {
  const folder = tempFolder()
  const refusal = async (args, env) =>
    (await holdfast(['serve', '--data', folder, ...args], { env: { ...bareEnv(), ...env } })).stderr
  t.match(await refusal(['--ring-events', '0']), '--ring-events must be a number from 1 up')
  t.match(await refusal([], { HOLDFAST_PORT: 'http' }), 'HOLDFAST_PORT must be a number from 0 to 65535')
  t.match(await refusal(['--public-url', 'box.example']), 'A public URL looks like')
  t.match(await refusal(['--port', String(server.flags.port)]), 'is in use')
  writeFileSync(join(folder, 'settings.json'), '{"prot": 1}')
  t.match(await refusal([]), /settings.json: "prot" is no setting/)
})

t.test('a second `npm start` says that one is running, before it installs or builds anything', async (t) => {
  const clone = tempFolder()
  for (const name of ['package.json', 'scripts']) cpSync(join(ROOT, name), join(clone, name), { recursive: true })
  symlinkSync(join(ROOT, 'dist'), join(clone, 'dist'))
  const env = { ...bareEnv(), npm_config_update_notifier: 'false' }
  t.match(spawnSync('npm', ['start', '--', ...data], { cwd: clone, env, encoding: 'utf8' }), {
    status: 1,
    stderr: `already running at ${server.url}`,
  })
})

t.test('a pairing code ends with the device that made it', async (t) => {
  const phone = await server.newToken('Phone')
  const codeBy = async (token) => (await server.request('POST', '/v1/pairing-codes', {}, token)).body.code
  const codes = [await codeBy(phone), await codeBy(server.token)]
  await server.request('DELETE', '/v1/devices/current', undefined, phone)
  t.match(await server.request('POST', '/v1/pair', { code: codes[0], name: 'Phone' }), { status: 403 })
  t.match(await server.request('POST', '/v1/pair', { code: codes[1], name: 'Tablet' }), { status: 201 })
})

t.test('the demo can be driven with curl and jq alone', { ...needs('curl'), ...needs('jq') }, async (t) => {
  const env = { ...bareEnv(), URL: `${server.url}/v1/sessions`, AUTH: `Authorization: Bearer ${server.token}` }
  const sh = (script) => execFileSync('sh', ['-c', script], { env, encoding: 'utf8' }).trim()
  env.ID = sh(`curl -s -H "$AUTH" --json '{"agent": "demo", "cwd": "/"}' "$URL" | jq -r .id`)
  sh(`curl -s -H "$AUTH" --json '{"type": "send", "id": "1", "text": "echo hello"}' "$URL/$ID/commands"`)
  await until(async () => !(await server.session(env.ID)).running)
  t.match(
    sh(`curl -s -H "$AUTH" "$URL/$ID/transcript" | jq -r '.events[] | select(.type == "assistant_text").text'`),
    'hello',
  )
})
