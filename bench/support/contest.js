// A contestant is a module with:
//   start(): a server in a process of its own, as `{ pid, address, stop }`. The address is plain data.
//   create(address): a new session, as plain data.
//   publisher(address, session): `{ publish(event), flush() }`, on a connection of its own. Runs in the producer.
//   follow(address, session, onEvent): a live client. Resolves, once it listens, with the way to close it.
//   whole(address, session): a new client that gets all history. Resolves with `{ events, close }`.
import { execFileSync, fork, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import which from 'which'
import { bareEnv } from '../../test/support/server.js'

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url))

export const HOLDFAST = 'Holdfast'
export const LIMIT = 'bare ws'
export const NATS = 'NATS'
const JETSTREAM = 'JetStream on disk'
const MODULES = {
  [HOLDFAST]: '../contestants/holdfast.js',
  [LIMIT]: '../contestants/bare-ws.js',
  'Socket.IO': '../peers/socket-io.js',
  'Durable Streams': '../peers/durable-streams.js',
  ...(which.sync('nats-server', { nothrow: true }) && {
    [NATS]: '../peers/nats.js',
    [JETSTREAM]: '../peers/jetstream.js',
  }),
}
export const LIVE_PEERS = Object.keys(MODULES).filter((name) => name !== HOLDFAST && name !== LIMIT)
/** For history, NATS is JetStream already, and in memory, which is its fastest. */
export const PEERS = LIVE_PEERS.filter((name) => name !== JETSTREAM)

/** Starts a program, and waits until its output gives away its port. */
export async function launch(command, args, pattern) {
  const child = spawn(command, args, { env: bareEnv() })
  const kill = () => child.kill('SIGKILL')
  process.once('exit', kill)
  const exited = once(child, 'exit').finally(() => process.off('exit', kill))
  const port = await new Promise((resolve, reject) => {
    let output = ''
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => pattern.test((output += chunk)) && resolve(Number(output.match(pattern)[1])))
    }
    exited.then(() => reject(new Error(`${args.join(' ')} ended:\n${output}`)), reject)
  })
  return { pid: child.pid, port, stop: (signal) => (child.kill(signal), exited) }
}

/** Runs a server script that prints its port. */
export async function launchScript(url) {
  const { port, ...server } = await launch(process.execPath, [fileURLToPath(url)], /^port (\d+)$/m)
  return { ...server, address: { port } }
}

/** A process that publishes to any server of this contestant. */
export function startProducer(name) {
  const producer = fork(path('producer.js'), [new URL(MODULES[name], import.meta.url).href], { env: bareEnv() })
  async function order(job, address, ...args) {
    producer.send({ job, address, args })
    const [{ result, error }] = await once(producer, 'message')
    if (error) throw new Error(`${name}: ${error}`)
    return result
  }
  return { order, stop: () => producer.kill() }
}

/** A contestant's server, and a producer process that publishes to it. Clients run in this process. */
export async function enter(name) {
  if (LIVE_PEERS.includes(name) && !existsSync(path('../peers/node_modules'))) {
    execFileSync('npm', ['ci', '--no-audit', '--no-fund'], { cwd: path('../peers'), stdio: ['ignore', 2, 2] })
  }
  const module = await import(MODULES[name])
  const server = await module.start()
  const producer = startProducer(name)
  const order = (job, ...args) => producer.order(job, server.address, ...args)

  return {
    name,
    module,
    server,
    order,
    /** A session with so many turns of history, and the digest of its content. */
    async stored(turns, options = {}) {
      const session = await module.create(server.address)
      return { session, digest: await order('load', session, turns, options) }
    },
    async leave() {
      await server.stop()
      producer.stop()
    },
  }
}

/** Runs `contest` with these contestants, by name, and ends them afterwards. */
export async function withContestants(names, contest) {
  const entered = []
  try {
    for (const name of names) entered.push(await enter(name))
    return await contest(entered)
  } finally {
    await Promise.all(entered.map((each) => each.leave()))
  }
}

/** The peer with the least `cost`, and every contestant's figure in words. */
export function standings(results, cost, show, peers = PEERS) {
  const [best] = peers.filter((name) => name in results).sort((a, b) => cost(results[a]) - cost(results[b]))
  const detail = Object.entries(results).map(([name, result]) => `${name} ${show(result)}`)
  return { lead: cost(results[best]) / cost(results[HOLDFAST]), detail: detail.join(', ') }
}
