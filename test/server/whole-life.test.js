// One session from its creation to its deletion, with the real Claude Code and every plugin at work.
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { fileURLToPath } from 'node:url'
import t from 'tap'
import { storedObjects } from '../checkpoints/support.js'
import { claudeEnv } from '../support/claude.js'
import { tempFolder } from '../support/folders.js'
import { isAlive, LINUX, processesWith } from '../support/processes.js'
import { needs } from '../support/programs.js'
import { repository } from '../support/repository.js'
import { scriptedModel, tool } from '../support/scripted-model.js'
import { holdfast } from '../support/server.js'
import { standIn } from '../support/stand-in.js'
import { attachShell, startTerminalServer } from '../support/terminal.js'
import { until } from '../support/wait.js'

/** Longer than the polls of the follower, the keeper, the devices and the disk, so that none can pass for use. */
const IDLE_SECONDS = 3
/** The probe patches a class, of which a bundle would have its own copy. */
const UNBUNDLED = fileURLToPath(import.meta.resolve('#src/cli/main.js'))
const PROBE = import.meta.resolve('../support/probe-preload.js')
/** The search index waits for a quiet moment after any change, with one timer for all sessions. */
const SHARED_TIMER = /search\/indexer/
const WORD = 'pangolin'

async function probe(server) {
  const from = server.output.length
  server.child.kill('SIGUSR2')
  return JSON.parse(await until(() => /^probe (.*)\n/m.exec(server.output.slice(from))?.[1]))
}

/** Waits for a value, and if it never comes, shows the last one. */
async function becomes(t, read, wanted, what) {
  let found
  await until(async () => isDeepStrictEqual((found = await read()), wanted), what, 20_000).catch(() => {})
  t.same(found, wanted, what)
}

const unlessGone = (read) => {
  try {
    return read()
  } catch {
    return ''
  }
}

const filesMentioning = (folder, words) =>
  readdirSync(folder, { recursive: true }).filter((name) => {
    const content = unlessGone(() => readFileSync(join(folder, name), 'latin1'))
    return words.some((word) => name.includes(word) || content.includes(word))
  })

const options = { ...needs('tmux'), ...needs('git'), ...(LINUX.skip && LINUX), timeout: 180_000 }

t.setTimeout(180_000)
t.test('a session lives through release, crash, restart and restore, and leaves nothing', options, async (t) => {
  const [model, home, temporary] = [await scriptedModel(t), tempFolder(), tempFolder()]
  const posts = []
  const webhook = await standIn(t, (request, response) => response.end(void posts.push(request.url)))
  const server = await startTerminalServer(t, {
    home,
    env: { ...claudeEnv({ home, modelUrl: model.url }), TMPDIR: temporary },
    command: [process.execPath, '--expose-gc', '--import', PROBE, UNBUNDLED],
    args: ['--terminal', '--notify-url', webhook.url, '--idle-seconds', String(IDLE_SECONDS)],
  })
  const { data } = server
  const cli = async (...args) => t.match(await holdfast([...args, '--data', data]), { code: 0 }, args[0])
  const origin = repository({ 'README.md': 'Hello\n' })
  const { id, cwd } = await server.createSession({ agent: 'claude', cwd: origin.root, worktree: true })
  const path = `/v1/sessions/${id}`
  const agents = () => processesWith(join(data, 'keepers')).map(({ command }) => command)
  const ends = async () =>
    (await server.transcript(id)).flatMap(({ reason, type }) => (type === 'turn_end' ? reason : []))
  const remembered = () => JSON.stringify(model.requests.at(-1).messages).match(/Message \d/g)
  const found = async () => JSON.stringify(await server.call('GET', `/v1/search?q=${WORD}`)).includes(id)

  async function say(text, ...reply) {
    const client = await server.attach(id)
    model.replyTo(text, ...reply)
    await client.send(text)
    return client
  }
  const cardAfter = (client, pos) =>
    until(() => client.events.find((event) => event.type === 'approval_request' && event.pos > pos))
  const allow = (client, { id, options }) =>
    client.command({
      type: 'answer',
      approvalId: id,
      optionId: options.find(({ effect }) => effect === 'allow_once').id,
    })

  // A turn, which leaves a file and a process behind.
  const command = `echo ${WORD} > made; (nohup sleep 600 > /dev/null 2>&1 & echo $! > "$HOME/job")`
  let client = await say(`Message 1: ${WORD}`, tool('Bash', { command }))
  await allow(client, await cardAfter(client, 0))
  t.match(await client.sees({ type: 'turn_end' }), { checkpoint: { files: 1 } })
  const job = Number(readFileSync(join(home, 'job'), 'utf8'))
  t.ok(isAlive(job))
  t.match(await server.call('GET', `${path}/changes`), { files: [{ path: 'made' }] })
  await until(found, 'the search to find it')
  await until(() => posts.length > 0, 'a notification')

  // Detach, release, unload.
  t.match(await probe(server), { loaded: 1, watchers: 1 }, 'the probe sees the session')
  client.ws.close()
  await becomes(t, agents, [], 'the agent is released')
  t.notOk(isAlive(job))
  await becomes(t, async () => (await probe(server)).loaded, 0, 'the session is unloaded')

  // Resume, and crash with a card open: first the server alone, then the keeper.
  const { head } = await server.session(id)
  client = await say('Message 2', tool('Bash', { command: 'rm made' }))
  const card = await cardAfter(client, head)
  t.same(remembered(), ['Message 1', 'Message 2'])
  await server.restart('SIGKILL')
  client = await server.attach(id)
  await allow(client, card)
  await becomes(t, ends, ['done', 'done'], 'the turn outlives the server')
  t.notOk(existsSync(join(cwd, 'made')))

  client = await say('Message 3', tool('Bash', { command: 'touch never' }))
  await cardAfter(client, card.pos)
  await until(() => filesMentioning(home, ['touch never']).length > 0, 'Claude Code to write its own file')
  const requests = model.requests.length
  process.kill(processesWith(join(data, 'keepers')).find(({ command }) => command.includes('main.js')).pid, 'SIGKILL')
  await client.status('idle')
  await server.restart()
  t.equal(model.requests.length, requests, 'Claude does not work on without its keeper')
  await say('Message 4', 'Still here')
  await becomes(t, ends, ['done', 'done', 'error', 'done'], 'each turn ends as it really did')

  // Back up, go on, restore.
  const backup = join(tempFolder(), 'backup')
  const backedUp = await server.transcript(id)
  await cli('backup', backup)
  await say('Message 5', 'After the backup')
  await until(async () => (await ends()).length === 5)
  await server.stop()
  await cli('restore', backup)
  await server.start()
  const idle = await probe(server)
  t.same((await server.transcript(id)).slice(0, backedUp.length), backedUp)
  const to = backedUp.find(({ text }) => text === 'Message 2').pos
  const { body: rewound } = await server.command(id, {
    type: 'rewind',
    id: 'undo',
    to,
    conversation: false,
    force: true,
  })
  t.equal(readFileSync(join(cwd, 'made'), 'utf8'), `${WORD}\n`, 'checkpoints come back with a backup')
  await server.command(id, { type: 'rewind', id: 'redo', to: rewound.eventPos, conversation: false })
  client = await say('Message 6', 'Restored')
  await client.sees({ text: 'Restored' })
  const shown = client.events.flatMap(({ type, text }) => (type === 'user_message' ? text.match(/Message \d/g) : []))
  t.same(remembered(), shown, 'Claude remembers what the transcript shows')
  await client.status('idle')
  await until(found, 'the search to find it again')

  // Delete it while an agent, a shell, a device and a page all use it.
  const shell = await attachShell(server, id)
  await shell.prompt()
  await server.call('POST', '/v1/presence', { page: 'tab', sessionId: id, forMs: 120_000 })
  await server.call('GET', `${path}/changes`)
  await server.call('DELETE', path)
  await Promise.all([client.closed, shell.closed])

  const processes = () => processesWith(home).flatMap(({ pid, command }) => (pid === server.pid ? [] : command))
  await becomes(t, processes, [], 'no process is left')
  async function held() {
    const now = await probe(server)
    const count = (list, resource) => list.filter((each) => each === resource).length
    return {
      ...now,
      resources: now.resources.filter(
        (each) => !SHARED_TIMER.test(each) && count(now.resources, each) > count(idle.resources, each),
      ),
    }
  }
  await becomes(t, held, { loaded: 0, watchers: 0, resources: [] }, 'no timer or watcher is left')
  // What a restore replaced is kept until it expires.
  const files = () => filesMentioning(data, [id, WORD]).filter((name) => !name.startsWith('before-restore-'))
  await becomes(t, files, [], 'no file names the session or has its text')
  t.same(readdirSync(join(data, 'keepers')), [])
  await becomes(t, () => readdirSync(join(data, 'checkpoints')), ['snapshots.db'], 'the snapshot thread has exited')
  t.equal(storedObjects(data), 0)
  // Claude Code has temporary folders of its own.
  t.same(
    readdirSync(temporary).filter((name) => !/^(claude|cc)-/.test(name)),
    [],
  )
  t.notOk(existsSync(cwd), 'the worktree is gone')
  t.notMatch([origin.git('worktree', 'list'), origin.git('branch')].join(), 'holdfast/')
  const open = readdirSync(`/proc/${server.pid}/fd`).map((fd) =>
    unlessGone(() => readlinkSync(`/proc/${server.pid}/fd/${fd}`)),
  )
  t.same(
    open.filter((file) => file.startsWith(home) || (file.startsWith(data) && file.endsWith('(deleted)'))),
    [],
  )
})
