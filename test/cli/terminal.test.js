import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { localServer } from '#src/cli/local-server.js'
import { stopEverything } from '#src/cli/stop.js'
import { tempFolder } from '../support/folders.js'
import { until } from '../support/wait.js'
import { commandFor, variablesFor } from './support.js'
import { needsTmux, openTerminal } from './tmux.js'

const data = join(tempFolder(), 'data')
const cwd = tempFolder()
const run = commandFor(data)
const open = (t, env) => openTerminal(t, { cwd, env: { ...variablesFor(data), ...env } })
t.teardown(() => stopEverything(data))

t.test('plain `holdfast` starts the server, asks once, and leaves the session running', needsTmux, async (t) => {
  const terminal = await open(t)
  await terminal.enter('holdfast')
  await terminal.shows('Which agent')
  await terminal.enter('demo')
  await terminal.shows('/help')
  await terminal.enter('echo hello')
  await terminal.shows(/You said: echo hello[^]*\/help/)
  await terminal.press('C-d')
  await terminal.shows(/Detached.*\nshell>$/)
  t.match(readFileSync(join(data, 'server.log'), 'utf8'), /^Holdfast is serving(?![^]*#pair)/)

  await terminal.enter('clear; holdfast')
  t.match(await terminal.shows(/^(?![^]*echo hello)[^]*\/help/), `demo · ${cwd}`)
  const { sessions } = await run.json(['list'])
  t.strictSame(
    sessions.map(({ title }) => title),
    ['', 'echo hello'],
  )
  await run(['delete', sessions[0].id])
  t.ok(await terminal.shows(/session was deleted.\nshell>$/))
})

t.test('for an agent that loads settings from the folder, it asks for trust', needsTmux, async (t) => {
  const folder = tempFolder()
  const terminal = await openTerminal(t, { cwd: folder, env: variablesFor(data) })
  await terminal.enter('holdfast --agent claude')
  await terminal.shows('Do you trust')
  await terminal.press('Down', 'Enter')
  await terminal.shows('/help')
  const { sessions } = await run.json(['list', '--folder', folder])
  t.match(sessions, [{ agent: 'claude' }])
  await run(['delete', sessions[0].id])
})

t.test('the terminal is restored after a signal, a crash and Ctrl-Z', needsTmux, async (t) => {
  const crash = join(tempFolder(), 'crash.cjs')
  writeFileSync(crash, "process.on('SIGUSR2', () => { throw new Error('crash') })")
  const terminal = await open(t, { NODE_OPTIONS: `--require ${crash}` })
  const modes = async () => {
    await terminal.enter('clear; echo "is $(stty -g)."')
    const [, settings] = (await terminal.shows(/^is [^$]+\.\nshell>$/)).match(/^is ([^$]+)\./)
    await terminal.paste('plain')
    const bracketed = (await terminal.shows('plain')).includes('200~')
    await terminal.press('C-u')
    return { settings, bracketed, flags: await terminal.state('#{cursor_flag} #{wrap_flag}') }
  }
  const before = await modes()
  const signal = (name) => () => process.kill(Number(readFileSync(terminal.pidFile, 'utf8')), name)
  for (const end of [signal('SIGTERM'), signal('SIGHUP'), signal('SIGUSR2'), () => terminal.press('C-z')]) {
    await terminal.enter('holdfast --continue')
    await terminal.shows('/help')
    await end()
    await terminal.prompt()
    t.strictSame(await modes(), before)
  }
  await terminal.enter('fg')
  await terminal.shows('/help')
  await terminal.enter('echo back')
  t.ok(await terminal.shows('You said: echo back'))
})

t.test('a chat waits out a stopped server, and NO_COLOR leaves no style', needsTmux, async (t) => {
  const terminal = await open(t, { NO_COLOR: '1' })
  await terminal.enter('holdfast attach')
  await terminal.shows('echo hello')
  await terminal.press('Enter')
  await terminal.shows('You said: echo back')
  await stopEverything(data)
  await terminal.enter('echo offline')
  await terminal.shows(/Unsent: echo offline\n! The server on this machine is not running/)
  const starts = await Promise.all([run(['start']), run(['start'])])
  t.match(starts, [{ code: 0 }, { code: 0 }])
  await terminal.shows('You said: echo offline')
  t.notMatch(await terminal.tmux('capture-pane', '-p', '-e'), '\x1b')
})

t.test('a server that cannot start says why', async (t) => {
  await run(['start'])
  const { port } = new URL((await until(() => localServer(data))).url)
  const other = tempFolder()
  const { code, stderr } = await run(['new', '--data', other], { env: { ...run.env, HOLDFAST_PORT: port } })
  t.match([code, stderr], [1, new RegExp(`Port ${port} is in use[^]*server.log`)])
})
