// The server's memory, and how soon it is ready.
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import WebSocket from 'ws'
import { tempFolder } from '../test/support/folders.js'
import { residentMB } from '../test/support/processes.js'
import { BIN } from '../test/support/server.js'
import { HOLDFAST, launch, withContestants } from './support/contest.js'
import { figure, interleaved, under, within } from './support/measure.js'

const CONNECTIONS = 5000
const SESSIONS = 10_000
const SETTLE_MS = 3000
const BARE_FASTIFY = fileURLToPath(new URL('contestants/bare-fastify.js', import.meta.url))

const settledMB = async ({ pid }) => (await sleep(SETTLE_MS), residentMB(pid))

async function inBatches(count, make) {
  const made = []
  while (made.length < count) made.push(...(await Promise.all(Array.from({ length: 50 }, make))))
  return made
}

async function afterLongSession([{ module, server, stored }]) {
  const idle = await settledMB(server)
  const { session } = await stored(2000)
  await (await module.whole(server.address, session)).close()
  return [
    under('Memory, idle', idle, 95, 'MB'),
    under('Memory after writing and serving 2,000 turns', await settledMB(server), 110, 'MB'),
  ]
}

async function perConnection([{ server, stored }]) {
  const { session } = await stored(1)
  const { port, token } = server.address
  const before = await settledMB(server)
  const sockets = await inBatches(CONNECTIONS, async () => {
    const headers = { authorization: `Bearer ${token}` }
    const socket = new WebSocket(`ws://127.0.0.1:${port}/v1/sessions/${session.id}/socket`, { headers })
    await once(socket, 'message')
    return socket
  })
  const added = (await settledMB(server)) - before
  for (const socket of sockets) socket.terminate()
  return under('Memory per idle connection, at 5,000', (added * 1e6) / 1024 / CONNECTIONS, 14, 'KiB')
}

async function startUp([{ module, server }]) {
  const client = module.connect(server.address)
  const cwd = tempFolder()
  await inBatches(SESSIONS, () => client.createSession({ agent: 'demo', cwd }))
  await client.close()
  await server.stop()

  const timeToAnswer = (args) => async () => {
    const start = performance.now()
    const { port, stop } = await launch(process.execPath, args, /serving http:\S+:(\d+)/)
    await (await fetch(`http://127.0.0.1:${port}/healthz`)).text()
    const ms = performance.now() - start
    await stop()
    return { ms }
  }
  const { ours, bare } = await interleaved(
    { ours: timeToAnswer([BIN, 'serve', '--data', server.data, '--port', '0']), bare: timeToAnswer([BARE_FASTIFY]) },
    { rounds: 11 },
  )
  const detail = `${figure(ours.ms)} ms and ${figure(bare.ms)} ms`
  return within('Start to ready with 10,000 sessions, against a bare Fastify app', ours.ms / bare.ms, 2.5, detail)
}

export default async function benchFootprint() {
  const rows = []
  for (const part of [afterLongSession, perConnection, startUp]) rows.push(await withContestants([HOLDFAST], part))
  return rows.flat()
}
