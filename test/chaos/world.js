// One run: servers with busy sessions, faults, then calm. It gathers what each party saw, and judges nothing.
import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { claudeEnv } from '../support/claude.js'
import { tempFolder } from '../support/folders.js'
import { residentMB } from '../support/processes.js'
import { startProxy } from '../support/proxy.js'
import { scriptedModel } from '../support/scripted-model.js'
import { smallDisk } from '../support/small-disk.js'
import { until } from '../support/wait.js'
import { Agent, EVERYTHING, FLOOD } from './agent.js'
import { Device } from './device.js'
import { DISK_MB, FAULTS, inflict } from './faults.js'
import { LEDGER, Model } from './model.js'
import { processesOf } from './processes.js'
import { randomOf } from './random.js'
import { Wire } from './wire.js'

const AGENTS = ['puppet', 'puppet', 'puppet', 'claude', 'claude']
/** A ring that overflows and takes several frames, and a cap that has agents released as messages come. */
export const FLAGS = { ringEvents: 200, ringBytes: 600_000, maxAgents: AGENTS.length - 1, logLevel: 'warn' }
const PATIENCE_MS = 60_000
const USERS = ['phone', 'laptop', 'tablet']
const RETRY = { retryMin: 50, retryMax: 400 }

/** One server. `FleetWorld` has several. */
export class World {
  faults = FAULTS
  /** Between two faults. */
  maxPauseMs = 300
  /** How soon the users' devices give up on a link. */
  timeouts = { connect: 1500, silence: 2000, reply: 1500 }
  wire = new Wire()
  agents = []
  killedKeepers = []
  users = []
  witnesses = []
  deleted = []
  backups = []
  #endings = []
  lifetime = { teardown: (end) => this.#endings.unshift(end) }
  /** What was waited for in vain, and the promise that this breaks. */
  stuck = []
  peakMb = 0

  async open(seed) {
    this.model = new Model(seed)
    const api = await scriptedModel(this.lifetime, (request) => {
      // Thousands of whole conversations would fill the memory.
      api.requests.length = 0
      return this.model.reply(request)
    })
    const onPuppet = (puppet) => this.agents.push(new Agent(puppet, seed))
    const servers = (this.servers = await this.startServers(async (flags) => {
      const home = tempFolder()
      const disk = await smallDisk(this.lifetime, DISK_MB)
      const env = claudeEnv({ home, modelUrl: api.url })
      const server = await disk.startServer({ flags: { ...FLAGS, ...flags }, onPuppet, home, env })
      return Object.assign(server, { disk, up: true })
    }))
    const inTurn = (index) => servers[index % servers.length]
    this.sessions = await Promise.all(AGENTS.map((agent, index) => inTurn(index).createSession({ agent })))
    for (const server of servers)
      for (const { id } of this.sessions) await until(() => server.session(id).catch(() => {}), 'a session to spread')

    const device = (name, { url, token }, options) =>
      new Device(name, { url, token, wire: this.wire, ...options }, this.sessions)
    for (const [index, name] of USERS.slice(0, Math.max(2, servers.length)).entries()) {
      const proxy = await startProxy(undefined, inTurn(index).url)
      this.users.push(device(name, inTurn(index), { url: proxy.url, proxy, timing: { ...RETRY, ...this.timeouts } }))
    }
    // The others reconnect so readily that they would hide a server which had stopped feeding them.
    this.witnesses = servers.map((server, index) => device(`witness${index}`, server, { timing: RETRY }))
    this.devices = [...this.users, ...this.witnesses]
  }

  async startServers(start) {
    return [await start()]
  }

  ownerOf(session) {
    return this.servers[this.sessions.findIndex(({ id }) => id === session) % this.servers.length]
  }

  /** Called all through the run. */
  observe() {
    for (const { up, pid } of this.servers) if (up) this.peakMb = Math.max(this.peakMb, residentMB(pid))
  }

  /** Sends a command once more, over HTTP. */
  repeat({ url, token }, session, command) {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' }
    const init = { method: 'POST', headers, body: JSON.stringify(command) }
    return this.wire.fetch(`${url}/v1/sessions/${session}/commands`, init)
  }

  expect = (promise, what, check) =>
    until(check, what, PATIENCE_MS).catch(() => void this.stuck.push({ promise, what }))

  async atRest() {
    const isAtRest = ({ view: { live, head, running, queue, session } }, ownersHead) =>
      live && head === ownersHead && !running && queue.length === 0 && !session.away && !session.waiting
    const sessions = await Promise.all(this.sessions.map(({ id }) => this.ownerOf(id).session(id)))
    const level = ({ client, chats }) =>
      client.view.outbox.length === 0 && chats.every((chat, index) => isAtRest(chat, sessions[index].head))
    return this.devices.every(level)
  }

  /** Every session must come to rest by itself, and then work as new, though a reader has stopped reading. */
  async calm() {
    const [server, witness] = [this.servers.at(-1), this.witnesses.at(-1)]
    for (const { proxy } of this.users) proxy.restore()
    await this.expect(5, 'every session to come to rest', () => this.atRest())
    if (this.stuck.length > 0) return

    const url = `${server.url.replace('http', 'ws')}/v1/sessions/${witness.chats[0].id}/socket`
    const stalled = new this.wire.WebSocket(url, { headers: { authorization: `Bearer ${server.token}` } })
    await once(stalled, 'message')
    stalled.pause()
    witness.send(witness.chats[0], FLOOD)
    for (const chat of witness.chats) witness.send(chat, EVERYTHING)
    await this.expect(6, 'turns to run beside a stalled reader', () => this.atRest())
    stalled.resume()
    await this.expect(
      6,
      'a stalled reader to catch up',
      () => stalled.notes.events.at(-1).pos === witness.chats[0].view.head,
    )
    stalled.terminate()
  }

  async readThrough(server, id) {
    const log = await server.transcript(id)
    const wholes = {}
    for (const { pos, full } of log)
      if (full) wholes[pos] = await server.call('GET', `/v1/sessions/${id}/blobs/${full.blob}`)
    return { log, wholes, session: await server.session(id) }
  }

  async evidenceOf({ id, cwd }) {
    const { wire } = this
    const killed = this.killedKeepers.filter((keeper) => keeper.cwd === cwd)
    const agents = this.agents.filter(({ puppet }) => puppet.start.cwd === cwd)
    return structuredClone({
      ...(await this.readThrough(this.ownerOf(id), id)),
      written: this.devices.flatMap(({ written }) => written[id]),
      lastMessage: this.witnesses.at(-1).written[id].at(-1),
      commands: [...wire.commands.values()].filter(({ session }) => session === id),
      connections: wire.connections.filter(({ session }) => session === id),
      screens: this.devices.map((device) => device.screen(id)),
      stops: Object.assign({}, ...this.users.map(({ stops }) => stops)),
      cancelled: this.users.flatMap(({ cancelled }) => cancelled),
      backups: this.backups.filter(({ session }) => session === id),
      model: { ...this.model.notes, heard: [...this.model.notes.heard], doubled: [...this.model.notes.doubled] },
      ran: existsSync(join(cwd, LEDGER)) ? readFileSync(join(cwd, LEDGER), 'utf8').split('\n').filter(Boolean) : [],
      keeperKills: killed.length,
      runs: agents.map(({ notes, puppet }) => ({
        ...notes,
        keeperKilled: killed.some(({ pid }) => pid === puppet.keeperPid),
      })),
    })
  }

  /** What is left of each deleted session. */
  async remains() {
    const found = this.servers.map(async (server) => {
      const files = readdirSync(server.disk.outside(server.data), { recursive: true })
      const answers = await Promise.all(this.deleted.map(({ id }) => server.request('GET', `/v1/sessions/${id}`)))
      return [
        ...files.filter((name) => this.deleted.some(({ id }) => name.includes(id))),
        ...answers.flatMap(({ status, body }) => (status === 404 ? [] : `session ${body.id ?? body.code}`)),
      ]
    })
    return (await Promise.all(found)).flat()
  }

  /** With nothing to do, the agents leave with their server. So whatever is left then has been lost track of. */
  async leftovers() {
    const left = () => this.servers.flatMap(({ data }) => processesOf(data))
    for (const server of this.servers) server.up = false
    await Promise.all(this.servers.map((server) => server.stop()))
    await until(() => left().length === 0, 'them to end', 10_000).catch(() => {})
    return left().map(({ args }) => args.join(' '))
  }

  async close() {
    await Promise.all((this.devices ?? []).map(({ client }) => client.close()))
    for (const { proxy } of this.users) proxy.close()
    for (const end of this.#endings) await end()
  }
}

/** The seed fixes the order of the faults and each actor's choices. It cannot fix the timing of real processes. */
export async function runChaos(world, { seed, faults: count, onFault = () => {} }) {
  const randomFor = (...names) => randomOf(seed, ...names)
  const random = randomFor('users')
  const faults = []
  let move = (user) => user.act(random)
  let ticking
  try {
    await world.open(seed)
    ticking = setInterval(() => {
      world.observe()
      for (const user of world.users) if (user.chats.length > 0) move(user)
    }, 40)
    await inflict(world, count, randomFor, (kind) => onFault(faults.push(kind)))
    move = (user) => user.chats.forEach((chat) => user.attend(chat, random))
    await world.calm()
    const sessions = await Promise.all(world.sessions.map((session) => world.evidenceOf(session)))
    const { stuck, peakMb, servers } = world
    // A wipe may have had to wait.
    await until(async () => (await world.remains()).length === 0, 'them to go', PATIENCE_MS).catch(() => {})
    const undeleted = await world.remains()
    return {
      faults,
      sessions,
      stuck,
      peakMb,
      deleted: world.deleted,
      undeleted,
      leftovers: await world.leftovers(),
      serverOutputs: servers.map(({ output }) => output),
    }
  } finally {
    clearInterval(ticking)
    await world.close()
  }
}
