// The server and the command on Windows' own Node. Whatever is done here for Wine's sake says so.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { tempFolder } from '../support/folders.js'
import { processesWith } from '../support/processes.js'
import { BIN } from '../support/server.js'
import { openSocket } from '../support/socket.js'
import { until } from '../support/wait.js'
import { needsWine, startWine, windowsPath } from './wine.js'

t.setTimeout(0)
t.test("on Windows' own Node, under Wine", { ...needsWine(), bail: true, timeout: 600_000 }, async (t) => {
  const wine = await startWine(t)
  const folder = (name) => {
    const path = join(tempFolder(), name)
    mkdirSync(path)
    return path
  }
  const [data, project] = [folder('my data'), folder('Büro 日本')]
  const command = (args, where = data) => wine.node([windowsPath(BIN), ...args, '--data', windowsPath(where)])
  async function holdfast(args, where) {
    const { child, ended } = command(args, where)
    await until(() => child.exitCode !== null, 'its end', 120_000).catch(() => child.kill('SIGKILL'))
    const { code, output } = await ended
    if (code !== 0) throw new Error(`holdfast ${args.join(' ')} ended with ${code}:\n${output}`)
    return output
  }
  const running = (where = data) => JSON.parse(readFileSync(join(where, 'server.json'), 'utf8'))
  const headers = () => ({ authorization: `Bearer ${running().token}` })
  const get = async (path) => (await fetch(running().url + path, { headers: headers() })).json()
  const attach = (id) => openSocket(`${running().url}/v1/sessions/${id}/socket`, headers())
  const create = async (agent) =>
    /^[\da-f-]{36}$/m.exec(await holdfast(['new', windowsPath(project), '--agent', agent]))[0]
  const programs = () => processesWith(wine.home).filter(({ command }) => command.includes('node.exe'))
  const step = (name, run) => t.test(name, { timeout: 300_000 }, run)
  let demo, acp

  await step("Wine's own fault: it refuses keep-alive on a socket, so plain `fetch` fails", async (t) => {
    const script = `const server = http.createServer((_, response) => response.end()).listen(0, '127.0.0.1', async () => {
      const url = 'http://127.0.0.1:' + server.address().port
      const got = await new Promise((done) => http.get(url, { agent: false }, done))
      console.log(process.platform, got.statusCode, await fetch(url).then((r) => r.status, (e) => e.cause.code))
      process.exit()
    })`
    const run = async (env) => (await wine.node(['-e', script], env).ended).output.trim()
    t.match(
      await run({ NODE_OPTIONS: '' }),
      /^win32 200 (UNKNOWN|200)$/,
      'with a Wine that gives 200, drop the preload',
    )
    t.equal(await run(), 'win32 200 200')
  })

  await step('it starts, with settings as PowerShell writes them, and serves the app', async (t) => {
    const agent = windowsPath(join(import.meta.dirname, '../agents/acp-agent.js'))
    writeFileSync(join(wine.home, 'profile.json'), JSON.stringify({ log: windowsPath(join(wine.home, 'acp.log')) }))
    // npm installs an agent as a batch file, which Node cannot run as it runs a program.
    writeFileSync(
      join(wine.home, 'agent.cjs'),
      `process.argv[2] = JSON.stringify(require('./profile.json')); import(${JSON.stringify(`file:///${agent}`)})`,
    )
    writeFileSync(join(wine.home, 'agent.cmd'), `@"${wine.nodePath}" "%~dp0agent.cjs" %*\r\n`)
    const settings = { port: 0, agent: [`scripted=${windowsPath(join(wine.home, 'agent.cmd'))}`] }
    writeFileSync(join(data, 'settings.json'), `\ufeff${JSON.stringify(settings)}\r\n`, 'utf16le')
    await holdfast(['start'])
    t.match(await (await fetch(running().url)).text(), '<title>Holdfast')
    t.match(await holdfast(['pair']), /#pair=/)
  })

  await step("Claude Code's trust is found under its key with forward slashes", async (t) => {
    const trusted = async () =>
      (await get(`/v1/folders?${new URLSearchParams({ path: windowsPath(project), agent: 'claude' })}`)).trusted
    t.equal(await trusted(), undefined)
    const projects = { [`Z:${project}`]: { hasTrustDialogAccepted: true } }
    writeFileSync(join(wine.home, '.claude.json'), JSON.stringify({ projects }))
    t.equal(await trusted(), true)
  })

  await step('a turn runs', async (t) => {
    demo = await create('demo')
    t.match(await holdfast(['send', demo, 'echo marmalade', '--wait']), 'You said: echo marmalade')
  })

  await step('a card outlives a killed server, and is then answered', async (t) => {
    const before = await attach(demo)
    await before.send('Show me around')
    const card = await before.sees({ type: 'approval_request' })
    await wine.node(['-e', `process.kill(${running().pid})`]).ended
    await before.closed
    await holdfast(['start'])
    const after = await attach(demo)
    t.match(await after.command({ type: 'answer', approvalId: card.id, optionId: 'allow' }), { type: 'ack' })
    await until(() => after.events.some(({ text }) => text?.includes('the end of the tour')), 'the turn to go on')
    await after.status('idle')
    t.match(after.events.at(-1), { type: 'turn_end', reason: 'done' })
  })

  await step('an ACP agent that is a batch file answers', async (t) => {
    acp = await create('scripted')
    t.match(await holdfast(['send', acp, 'Grüße', '--wait']), 'Heard: Grüße')
  })

  await step('search finds a turn', async (t) => {
    await until(async () => (await holdfast(['search', 'marmalade'])).includes(demo.slice(0, 4)), 'a hit', 90_000)
    t.notMatch(await holdfast(['search', 'marmalade']), acp.slice(0, 8))
  })

  const backup = join(tempFolder(), 'backup')
  await step('a backup is made while it runs, and stop ends the server and its agents', async (t) => {
    await holdfast(['backup', windowsPath(backup)])
    t.ok(programs().length >= 3, 'a server, a keeper and an agent run')
    t.match(await holdfast(['stop']), 'Stopped the server and its agents.')
    await until(() => programs().length === 0, 'every program to end').catch(() => t.same(programs(), []))
    t.notOk(existsSync(join(data, 'server.json')))
  })

  await step('the backup is restored in another folder, where a session is read and deleted', async (t) => {
    const other = folder('restored')
    await holdfast(['restore', windowsPath(backup)], other)
    t.match(await holdfast(['repair'], other), 'The database is sound.')
    await holdfast(['start'], other)
    t.match(await holdfast(['transcript', demo], other), 'You said: echo marmalade')
    await holdfast(['delete', demo, '--yes'], other)
    t.notMatch(readdirSync(other, { recursive: true }).join(), demo)
    await holdfast(['stop'], other)
    t.match(await holdfast(['restore', windowsPath(backup)], other), 'What was there before is kept')
  })
})
