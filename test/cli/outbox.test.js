import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { localServer } from '#src/cli/local-server.js'
import { fileStore } from '#src/cli/machines/file-store.js'
import { MAX_QUEUED_MESSAGES } from '#schemas/limits.js'
import { startPeer } from '../client/support.js'
import { tempFolder } from '../support/folders.js'
import { startServer } from '../support/server.js'
import { commandFor, variablesFor } from './support.js'
import { needsTmux, openTerminal } from './tmux.js'

const data = join(tempFolder(), 'data')
const server = await startServer(t, { data })
const run = commandFor(data)

const queuedIn = async (id) =>
  (await server.transcript(id)).flatMap(({ type, text }) => (type === 'message_queued' ? text : []))

/** Leaves a command in the outbox, in the file that the first release wrote for it. */
function leave(sessionId, id, fields) {
  const command = { type: 'send', id, ...fields }
  const entry = { id, key: `message:${id}`, sessionId, createdAt: ++leave.time, command, files: [], state: 'pending' }
  mkdirSync(join(data, 'client'), { recursive: true })
  writeFileSync(join(data, 'client', `${encodeURIComponent(`local outbox/${id}`)}.json`), JSON.stringify(entry))
}
leave.time = 1000

t.test('a suspended server is named, and messages wait for it', { skip: process.platform !== 'linux' }, async (t) => {
  const listed = await server.working()
  await run(['list'])
  const unlisted = await server.working()
  const { pid } = localServer(data)
  process.kill(pid, 'SIGSTOP')
  try {
    for (const { id } of [listed, unlisted])
      t.match(await run(['send', id.slice(0, 8), 'Kept']), { code: 5, stderr: /kill -CONT[^]*waits in the outbox/ })
    t.match(await run(['interrupt', listed.id]), { code: 1, stderr: `kill -CONT ${pid}` })
  } finally {
    process.kill(pid, 'SIGCONT')
  }
  t.match(await run(['send', unlisted.id, 'Next']), { code: 0, stderr: /^$/ })
  t.strictSame([await queuedIn(listed.id), await queuedIn(unlisted.id)], [['Kept'], ['Kept', 'Next']])
})

t.test('a message that meets a full queue is told of, holds those behind it, and can be had back', async (t) => {
  const { id } = await server.working()
  for (let n = 0; n < MAX_QUEUED_MESSAGES; n++) await server.command(id, { type: 'send', id: `q${n}`, text: 'Filler' })
  leave(id, 'first', { text: 'One\nin two lines' })
  leave(id, 'second', { text: 'Two' })
  t.match(await run(['list']), { stderr: /The queue is full[^]*One in two lines[^]*holdfast outbox/ })
  t.match(await run(['outbox']), { stdout: /first.*\n.*queue is full.*\nOne\nin two lines\n[^]*waits behind.*\nTwo/ })
  t.equal((await run(['outbox', 'show', 'fir'])).stdout, 'One\nin two lines\n')
  await server.command(id, { type: 'cancel', id: 'room', messageId: 'q0' })
  t.match(await run(['outbox', 'discard', 'second']), { code: 0 })
  t.match(await run(['outbox', 'retry', 'first']), { code: 0, stderr: /^$/ })
  t.strictSame((await queuedIn(id)).slice(MAX_QUEUED_MESSAGES), ['One\nin two lines'])
})

t.test('a Stop that the server cannot store fails with the words of the server, and is not kept', async (t) => {
  const session = { id: 'full', head: 1, running: true, updatedAt: 1 }
  const refusal = { code: 'disk_full', message: 'The agent was stopped, but the disk is full.', retry: true }
  const { url } = await startPeer(t, ({ method }) =>
    method === 'GET' ? { json: { sessions: [session] } } : { status: 507, json: refusal },
  )
  const other = tempFolder()
  await fileStore(join(other, 'client')).set(`login ${url}`, { name: 'box', url, token: 'token' })
  t.match(await commandFor(other)(['interrupt', 'full']), { code: 1, stderr: refusal.message })
  t.strictSame(await commandFor(other).json(['outbox']), { outbox: [] })
})

t.test('a chat tells of an answer that lost, gives back its words, and stops one task', needsTmux, async (t) => {
  const { id, agent, client } = await server.working()
  await agent.ask('a')
  await client.status('waiting')
  await server.command(id, { type: 'answer', id: 'won', approvalId: 'a', optionId: 'yes' })
  const tasks = ['Tests', 'Docs'].map((description) => ({ id: description, kind: 'command', description }))
  await agent.say({ type: 'background', count: 2, tasks })
  leave(id, 'lost', { type: 'answer', approvalId: 'a', optionId: 'no', message: 'Not on main' })
  const terminal = await openTerminal(t, { env: variablesFor(data) })
  await terminal.enter(`holdfast attach ${id}`)
  await terminal.shows(/› Not on main\n! Your answer came too late/)
  await terminal.press('C-c')
  await terminal.enter('/tasks')
  await terminal.shows(/\/stop 2 +Docs/)
  await terminal.enter('/stop 2')
  t.match(await agent.next('stop_task'), { taskId: 'Docs' })
})
