import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { createToken } from '#plugins/access/tokens.js'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import { stopEverything } from '#src/cli/stop.js'
import { tempFolder } from './folders.js'
import { startPuppets } from './puppet.js'
import { openSocket } from './socket.js'
import { until } from './wait.js'

/** The command as users run it. */
export const BIN = fileURLToPath(import.meta.resolve('#bundle/holdfast.cjs'))
const WITH_PUPPET = fileURLToPath(new URL('serve.js', import.meta.url))

/** An environment built from nothing, so that no agent can reach a real account or real sessions. */
export const bareEnv = (home = tempFolder()) => ({
  PATH: process.env.PATH,
  HOME: home,
  CLAUDE_CONFIG_DIR: join(home, '.claude'),
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  DISABLE_AUTOUPDATER: '1',
  DISABLE_TELEMETRY: '1',
})

/** Runs the `holdfast` command to its end. */
export const holdfast = (args, { env = bareEnv(), input = '', cwd } = {}) =>
  new Promise((resolve) => {
    const done = (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr })
    const { stdin } = execFile(process.execPath, [BIN, ...args], { env, cwd, maxBuffer: Infinity }, done)
    // A command need not read its input, and may have ended already.
    stdin.on('error', () => {}).end(input)
  })

/** A real server process. It keeps its port and its data through restarts. */
class Server {
  output = ''
  #puppetPort
  #args
  #under
  #command

  constructor(
    { data = join(tempFolder(), 'data'), home = tempFolder(), env, flags, args, under = [], command },
    { puppets, port },
  ) {
    Object.assign(this, { data, home, puppets, flags: { port: 0, ...flags }, env: { ...bareEnv(home), ...env } })
    this.#puppetPort = port
    this.#args = args
    this.#under = under
    this.#command = command ?? [process.execPath, BIN]
  }

  async start(flags) {
    Object.assign(this.flags, flags)
    const argv = this.#args
      ? [...this.#command, 'serve', '--data', this.data, '--port', String(this.flags.port), ...this.#args]
      : [
          process.execPath,
          WITH_PUPPET,
          JSON.stringify({ flags: { data: this.data, ...this.flags }, puppetPort: this.#puppetPort }),
        ]
    const [program, ...rest] = [...this.#under, ...argv]
    const child = (this.child = spawn(program, rest, { env: this.env, stdio: ['ignore', 'pipe', 'pipe'] }))
    const from = this.output.length
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (this.output += chunk))
    this.exited = once(child, 'close')
    const served = () => this.output.slice(from).match(/serving (http:\S+:\d+)/)?.[1]
    await until(() => served() || child.exitCode !== null, 'the server to start', 60_000)
    if (!served()) throw new Error(`The server did not start:\n${(await this.exited, this.output.slice(from))}`)
    this.url = served()
    this.pid = child.pid
    this.flags.port = Number(new URL(this.url).port)
  }

  async stop(signal = 'SIGTERM') {
    this.child.kill(signal)
    await this.exited
  }

  kill = () => this.stop('SIGKILL')

  async restart(signal) {
    await this.stop(signal)
    await this.start()
  }

  async newToken(name) {
    const storage = openStorage(this.data, { mayMigrate: false })
    return (await createToken(storage, name).finally(storage.close)).token
  }

  fetch = (path, { token = this.token, headers, ...init } = {}) =>
    fetch(this.url + path, { ...init, headers: { authorization: `Bearer ${token}`, ...headers } })

  /** Sends and receives JSON. */
  async request(method, path, body, token) {
    const headers = body === undefined ? {} : { 'content-type': 'application/json' }
    const response = await this.fetch(path, { method, headers, token, body: JSON.stringify(body) })
    const text = await response.text()
    return { status: response.status, body: text ? JSON.parse(text) : undefined }
  }

  /** The body of an answer that must be a success. */
  async call(method, path, body) {
    const answer = await this.request(method, path, body)
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${JSON.stringify(answer.body)}`)
    return answer.body
  }

  /** Each has a folder of its own, by which `puppet` finds its agent. */
  createSession = (fields) => this.call('POST', '/v1/sessions', { agent: 'puppet', cwd: tempFolder(), ...fields })
  session = (id) => this.call('GET', `/v1/sessions/${id}`)
  transcript = async (id) => (await this.call('GET', `/v1/sessions/${id}/transcript`)).events
  command = (id, command) => this.request('POST', `/v1/sessions/${id}/commands`, command)

  /** The running puppet of a session, once there is one. */
  puppet = ({ cwd }) => until(() => this.puppets.findLast((each) => each.start.cwd === cwd && !each.gone), 'a puppet')

  socket = (path, token = this.token) => openSocket(this.url + path, { authorization: `Bearer ${token}` })

  /** A raw client, once its replay is over. */
  async attach(id, query = {}, token) {
    const client = await this.socket(`/v1/sessions/${id}/socket?${new URLSearchParams(query)}`, token)
    await until(() => client.envelopes.at(-1)?.last, 'the replay to end')
    return client
  }

  /** A new session in mid-turn: its puppet has taken the message "go". */
  async working(fields) {
    const session = await this.createSession(fields)
    const client = await this.attach(session.id)
    await client.send('go')
    const agent = await this.puppet(session)
    await agent.take()
    await client.status('working')
    return { id: session.id, session, client, agent }
  }

  /** Ends the server and every agent. */
  async end() {
    await this.kill()
    await stopEverything(this.data)
  }
}

/**
 * Starts a server that ends with the test, and makes `token` for a device named "Test".
 * Options: `flags` (settings by key), `env` (added to a bare one), `home`, `data`, its `token`, `onPuppet`, `under` (a tracer's command).
 * With `args`, it is the `holdfast` command itself that runs, which has no puppet; `command` names another copy of it.
 */
export async function startServer(t, options = {}) {
  const server = new Server(options, await startPuppets(options.onPuppet))
  server.token = options.token ?? (await server.newToken('Test'))
  await server.start()
  t?.teardown(() => server.end())
  return server
}
