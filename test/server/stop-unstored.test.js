// Stop and the queue when storage is at fault.
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { LINUX, limitFiles } from '../support/processes.js'
import { needs } from '../support/programs.js'
import { startServer } from '../support/server.js'
import { needsSmallDisk, smallDisk } from '../support/small-disk.js'
import { until } from '../support/wait.js'

t.test(
  'on a full disk, Stop is acknowledged, and the turn ends with all that was said',
  needsSmallDisk(),
  async (t) => {
    const disk = await smallDisk(t)
    const server = await disk.startServer()
    const { id, client, agent } = await server.working()
    disk.fill()
    for (let step = 0; step < 50; step++) await agent.text('word '.repeat(4000))
    await until(() => client.session.problem?.code === 'disk_full')

    t.match(await client.command({ type: 'interrupt' }), { type: 'ack' })
    await agent.next('interrupt')
    await agent.end('interrupted')
    await client.sees({ type: 'turn_end', reason: 'interrupted' })
    t.equal((await server.transcript(id)).filter(({ type }) => type === 'assistant_text').length, 50)
  },
)

t.test(
  'a Stop that cannot be stored reaches the agent, gets no ack, and holds the queue later',
  { ...needs('prlimit', 'util-linux'), ...LINUX },
  async (t) => {
    const server = await startServer(t)
    const { client, agent } = await server.working()
    await client.send('next')
    limitFiles(server.pid, 0)
    t.match(await client.command({ type: 'interrupt' }), { type: 'error', retry: true, message: 'is being stopped' })
    await agent.next('interrupt')
    // It happened to finish just then, so only the server's memory of the Stop can hold the queue.
    await agent.end('done')
    limitFiles(server.pid, 'unlimited')
    await client.status('idle')
    t.equal(client.session.queueHeld, true)
  },
)

t.test(
  "the ack of the command that a Stop is stored with names that command's own event",
  { ...needs('prlimit', 'util-linux'), ...LINUX },
  async (t) => {
    const server = await startServer(t)
    const { id, client, agent } = await server.working()
    await agent.ask('card')
    await client.status('waiting')
    // With the keeper frozen, no output of its own can be the next commit.
    process.kill(agent.keeperPid, 'SIGSTOP')
    limitFiles(server.pid, 0)
    await client.command({ type: 'interrupt' })
    limitFiles(server.pid, 'unlimited')
    const { eventPos } = await client.send('next', { id: 'next' })
    process.kill(agent.keeperPid, 'SIGCONT')
    t.match((await server.transcript(id)).slice(eventPos - 2, eventPos), [{ outcome: 'cancelled' }, { id: 'next' }])
  },
)

t.test('a queued message whose text is partly missing is given up, with a word, and the rest works', async (t) => {
  const server = await startServer(t)
  const { id, client, agent } = await server.working()
  await client.send(`Delete everything ${'. '.repeat(20_000)} except my work`, { id: 'long' })
  await client.send('next')
  await server.stop()
  rmSync(join(server.data, 'blobs', id), { recursive: true })
  await server.start()

  const again = await server.attach(id)
  await again.sees({ type: 'message_cancelled', id: 'long' })
  await again.sees({ code: 'message_missing' })
  await agent.end()
  await again.status('idle')
  await again.command({ type: 'resume_queue' })
  t.equal((await agent.take()).text, 'next')
})
