import fc from 'fast-check'
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { tempFolder } from '../support/folders.js'
import { isAlive } from '../support/processes.js'
import { findProgram } from '../support/programs.js'
import { holdfast } from '../support/server.js'
import { attachShell, needsTmux, newShell, startTerminalServer } from '../support/terminal.js'
import { until } from '../support/wait.js'

const test = (name, run) => t.test(name, needsTmux, run)
const home = tempFolder()
writeFileSync(join(home, '.tmux.conf'), 'set-environment -g FROM_CONF yes\n')
// Far longer than a socket's path may be.
const data = join(tempFolder(), 'long-'.repeat(30), 'data')
const server = await startTerminalServer(t, { home, data, env: { HOLDFAST_IDLE_SECONDS: '900', TMUX: 'other,1,0' } })

const refusalOf = (id, from = server) => from.socket(`/v1/sessions/${id}/terminal/socket`).catch((error) => error)

/** Has the shell copy so many bytes of raw input to a file. What it returns waits for them. */
async function record({ shell, cwd }, bytes, modes = '') {
  shell.enter(`stty raw -echo; printf '${modes}ready.'; head -c ${bytes} >part; mv part got`)
  await shell.shows(/^ready\./m)
  return async () => (await until(() => existsSync(join(cwd, 'got'))), readFileSync(join(cwd, 'got')))
}

test('the shell runs in the folder, whatever its name, with nothing of tmux or Holdfast in its way', async (t) => {
  const cwd = join(tempFolder(), `#(touch ran) #{pid} $HOME 'it' "日本";`)
  mkdirSync(cwd)
  const { shell } = await newShell(server, { cwd, cols: 120, rows: 30 })
  shell.enter('clear; pwd; stty size; echo "$TERM [$TMUX$TMUX_PANE$FROM_CONF$HOLDFAST_IDLE_SECONDS]"; echo é😀')
  await shell.shows(/^é😀\nshell>$/m)
  t.strictSame(shell.screen().split('\n').slice(0, 3), [cwd, '30 120', 'xterm-256color []'])
})

test('typed text reaches the program byte for byte, and never tmux', async (t) => {
  const opened = await newShell(server)
  const commands = [
    '; kill-server',
    '\nkill-server\n',
    '" ; kill-server ; "',
    '#{pid} $HOME ~ \\',
    '\x02d',
    'Enter',
    '-X',
    '',
  ]
  const texts = [
    ...commands,
    ...fc.sample(fc.string({ unit: 'binary', maxLength: 300, size: 'max' }), { seed: 7, numRuns: 20 }),
    'x'.repeat(16 * 1024),
  ]
  const everyByte = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte))
  const wanted = Buffer.concat([Buffer.from(texts.join('')), everyByte])
  const got = await record(opened, wanted.length)
  texts.forEach(opened.shell.type)
  opened.shell.send({ type: 'terminal_input', text: everyByte.toString('latin1'), binary: true })
  t.ok((await got()).equals(wanted))
})

test('a paste is bracketed if the program asked, also before this device came, and cannot end its brackets', async (t) => {
  const texts = ['-a ; kill-server\r\n"$HOME" ~ #{pid} \\ 日本😀\x1b[201~\n', ';', '~', '']
  const inner = ['-a ; kill-server\r"$HOME" ~ #{pid} \\ 日本😀␛[201~\r', ';', '~']
  for (const [modes, wanted] of [
    ['\\e[?2004h', inner.map((text) => `\x1b[200~${text}\x1b[201~`).join('')],
    ['', inner.join('')],
  ]) {
    const opened = await newShell(server)
    const got = await record(opened, Buffer.byteLength(wanted), modes)
    const later = await attachShell(server, opened.id)
    for (const text of texts) later.send({ type: 'terminal_paste', text })
    t.equal((await got()).toString(), wanted)
  }
})

test('a bad frame gets an error that names its fault, and the shell goes on', async (t) => {
  const { id, shell } = await newShell(server)
  shell.ws.send('{')
  shell.send({ type: 'terminal_fly' })
  shell.send({ type: 'terminal_resize', cols: '80 ; kill-server', rows: 24 })
  shell.send({ type: 'terminal_resize', cols: 80, rows: 100_000 })
  shell.type('x'.repeat(16 * 1024 + 1))
  t.ok(await shell.pid())
  t.match(
    shell.frames.filter(({ type }) => type === 'error'),
    [
      { code: 'invalid_json' },
      { code: 'unknown_command' },
      { message: /`cols`/ },
      { message: /`rows`/ },
      { message: /`text`/ },
    ],
  )
  shell.type('x'.repeat(300_000))
  t.equal(await shell.closed, 1009)
  await t.rejects(attachShell(server, id, { cols: 0, rows: 24 }), { code: 'invalid_request' })
  t.match(await refusalOf('none'), { status: 404, code: 'session_not_found' })
})

test('devices that come at once share one shell and its size, until one is revoked', async (t) => {
  const { id } = await server.createSession()
  const token = await server.newToken('Phone')
  const [laptop, phone] = await Promise.all([attachShell(server, id), attachShell(server, id, { token })])
  await laptop.prompt()
  phone.send({ type: 'terminal_resize', cols: 40, rows: 12 })
  await until(() => laptop.xterm.cols === 40 && phone.xterm.cols === 40)
  laptop.enter('until [ "$(stty size)" = "12 40" ]; do sleep 0.05; done; clear; echo resized')
  await Promise.all([laptop, phone].map((device) => device.shows(/^resized\nshell>$/)))

  await server.request('DELETE', '/v1/devices/current', undefined, token)
  t.equal(await phone.closed, 4401)
  t.ok(await laptop.pid())
})

test('when the shell exits every device is told, and the next attach starts a new one', async (t) => {
  const { id, shell } = await newShell(server)
  const other = await attachShell(server, id)
  const pid = await shell.pid()
  shell.enter('exit')
  for (const device of [shell, other]) {
    t.equal(await device.closed, 4410)
    t.match(device.frames.at(-1), { type: 'error', code: 'shell_ended' })
  }
  t.not(await (await attachShell(server, id)).pid(), pid)
})

test('a folder that is gone gets no new shell, but keeps one that runs', async (t) => {
  const { id, cwd, shell } = await newShell(server)
  const unused = await server.createSession({ cwd })
  const pid = await shell.pid()
  rmSync(cwd, { recursive: true })
  t.match(await refusalOf(unused.id), { status: 409, code: 'folder_not_found' })
  t.ok(await attachShell(server, id))
  t.ok(isAlive(pid))
})

test('deleting a session ends its shell and its jobs, and no other', async (t) => {
  const [doomed, other] = [await newShell(server), await newShell(server)]
  const pid = await doomed.shell.pid()
  doomed.shell.enter('sleep 600 & echo "job $!."; sleep 600')
  const [, job] = await doomed.shell.shows(/job (\d+)\./)
  await server.call('DELETE', `/v1/sessions/${doomed.id}`)
  t.equal(await doomed.shell.closed, 4404)
  await until(() => !isAlive(pid) && !isAlive(Number(job)))
  t.ok(await other.shell.pid())

  const { id } = await server.createSession()
  await server.socket(`/v1/sessions/${id}/terminal/socket`)
  await server.call('DELETE', `/v1/sessions/${id}`)
  t.notOk(
    [doomed.id, id].some((each) => existsSync(join(data, 'terminals', each))),
    'nor is one left that was starting',
  )
})

test('a shell outlives the server, unless its session is gone or `holdfast stop` is run', async (t) => {
  const own = await startTerminalServer(t)
  const opened = await Promise.all([1, 2, 3].map(() => newShell(own)))
  const [kept, orphan, deleted] = await Promise.all(opened.map(({ shell }) => shell.pid()))
  const sockets = join(own.data, 'terminals')
  await own.kill()
  renameSync(join(sockets, opened[1].id), join(sockets, 'of-no-session'))
  await own.start()
  await until(() => !isAlive(orphan))
  t.equal(await (await attachShell(own, opened[0].id)).pid(), kept)

  await own.stop()
  await own.start({ terminal: false })
  t.match(await refusalOf(opened[0].id, own), { status: 403, code: 'terminal_off', message: /--terminal/ })
  await own.call('DELETE', `/v1/sessions/${opened[2].id}`)
  await until(() => !isAlive(deleted))

  await own.stop()
  t.ok(isAlive(kept))
  t.match(await holdfast(['stop', '--data', own.data]), { code: 0 })
  await until(() => !isAlive(kept))
  t.strictSame(readdirSync(sockets), [])
})

t.test('without a tmux that will do, the error says what to install, and chat works', async (t) => {
  const bin = tempFolder()
  symlinkSync(findProgram('sleep'), join(bin, 'sleep'))
  const bare = await startTerminalServer(t, { env: { PATH: bin } })
  const { id } = await bare.working()
  const check = async () => (await bare.request('GET', `/v1/sessions/${id}/terminal`)).body
  t.match(await check(), { code: 'tmux_missing', message: /not installed/ })

  const install = (script) => writeFileSync(join(bin, 'tmux'), `#!/bin/sh\n${script}\n`, { mode: 0o700 })
  install('echo tmux 3.1c')
  t.match(await check(), { code: 'tmux_missing', message: /has tmux 3.1c. Install 3.2/ })
  install('[ "$1" = -V ] && echo tmux 3.4 && exit; echo no room >&2; exit 1')
  const client = await bare.socket(`/v1/sessions/${id}/terminal/socket`)
  t.equal(await client.closed, 4410)
  t.match(client.frames, [{ code: 'tmux_failed', message: /no room/ }])
})

test('`holdfast stop` ends the shells of a running server', async (t) => {
  const { shell } = await newShell(server)
  const pid = await shell.pid()
  t.match(await holdfast(['stop', '--data', data]), { code: 0 })
  await until(() => !isAlive(pid))
  t.strictSame(readdirSync(join(data, 'terminals')), [])
})
