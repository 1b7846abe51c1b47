// The real server, with tokens, validation and durable commits, and the real client library.
import { EventEmitter, once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import WebSocket from 'ws'
import { Backlog } from '#src/keeper/process/backlog.js'
import { Listener } from '#src/keeper/process/listener.js'
import { Client } from '#src/client/index.js'
import { tempFolder } from '../../test/support/folders.js'
import { holdfast } from '../../test/support/server.js'
import { Content } from '../support/content.js'
import { launch } from '../support/contest.js'

const SERVER = fileURLToPath(new URL('holdfast-server.js', import.meta.url))

export const connect = ({ port, token }, options) =>
  new Client({ url: `http://127.0.0.1:${port}`, token, WebSocket, ...options })

async function withClient(address, use) {
  const client = connect(address)
  return use(client).finally(() => client.close())
}

export async function start(settings) {
  const data = join(tempFolder(), 'data')
  const token = (await holdfast(['token', 'create', 'Benchmark', '--data', data])).stdout.trim()
  if (settings) writeFileSync(join(data, 'settings.json'), JSON.stringify(settings), { mode: 0o600 })
  const run = (port) => launch(process.execPath, [SERVER, data, port], /serving http:\S+:(\d+)/)
  let running = await run(0)
  return {
    data,
    address: { port: running.port, token },
    get pid() {
      return running.pid
    },
    stop: () => running.stop('SIGKILL'),
    async restart() {
      await running.stop('SIGKILL')
      running = await run(running.port)
    },
  }
}

export const create = (address) =>
  withClient(address, (client) => client.createSession({ agent: 'demo', cwd: tempFolder() }))

/** Speaks as a keeper, with the keeper's own backlog and listener. */
export async function publisher(address, { id, cwd }) {
  const backlog = new Backlog()
  const prompts = new EventEmitter()
  const content = new Content()
  let flushing = false

  function add(entry) {
    backlog.add(entry)
    if (!flushing) process.nextTick(() => ((flushing = false), listener.flush()))
    flushing = true
  }
  const say = (event) => add({ type: 'event', event })

  const listener = new Listener({ address: join(cwd, 'keeper'), secret: '' }, backlog, (message) => {
    if (message.type !== 'command') return message.seq && backlog.confirm(message.seq)
    add({ type: 'handed', id: message.id })
    say({ type: 'taken', messageId: message.command.messageId })
    prompts.emit('taken')
  })
  await listener.listen()
  say({ type: 'ready', controls: { steer: false, modes: [], models: [], commands: [] } })

  const client = connect(address)
  const send = (message) => Promise.all([once(prompts, 'taken'), client.command(id, { ...message, type: 'send' })])
  return {
    begin: () => send({ text: 'Go on' }),
    // An agent says each block twice: in deltas, and whole.
    publish: (event) => (event.type === 'user_message' ? send(event) : say(content.add(event) ?? event)),
    async flush() {
      content.items.length = 0
      while ((await client.session(id)).running);
    },
  }
}

export async function follow(address, { id }, onEvent) {
  const client = connect(address)
  await new Promise((resolve) => {
    const onFrame = (frame) => (frame.type === 'structured_replay' ? frame.last && resolve() : onEvent(frame))
    client.socket({ path: `/v1/sessions/${id}/socket`, query: () => ({ tail: 0 }), onFrame })
  })
  return () => client.close()
}

export async function whole(address, { id }, options) {
  const client = connect(address, options)
  const chat = client.open(id, { tail: Infinity, whole: true, ...options })
  await chat.ready()
  await chat.loadOlder(Infinity)
  const { events } = chat.view
  const shortened = events.filter(({ full }) => full)
  const fetched = new Map(await Promise.all(shortened.map(async (event) => [event, await chat.loadWhole(event)])))
  return { events: events.map((event) => fetched.get(event) ?? event), close: () => client.close() }
}
