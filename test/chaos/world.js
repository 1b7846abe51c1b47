// One run: a server with busy sessions, faults, then calm. It gathers what each party saw, and judges nothing.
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
import { DISK_MB, inflict } from './faults.js'
import { LEDGER, Model } from './model.js'
import { processesOf } from './processes.js'
import { randomOf } from './random.js'
import { Wire } from './wire.js'

const AGENTS = ['puppet', 'puppet', 'puppet', 'claude', 'claude']
/** A ring that overflows and takes several frames, and a cap that has agents released as messages come. */
export const FLAGS = { ringEvents: 200, ringBytes: 600_000, maxAgents: AGENTS.length - 1, logLevel: 'warn' }
const PATIENCE_MS = 60_000
const RETRY = { retryMin: 50, retryMax: 400 }
const IMPATIENT = { ...RETRY, connect: 1500, silence: 2000, reply: 1500 }

class World {
  up = true
  wire = new Wire()
  agents = []
  killedKeepers = []
  users = []
  deleted = []
  backups = []
  #endings = []
  /** What was waited for in vain, and the promise that this breaks. */
  stuck = []
  peakMb = 0

  async open(seed) {
    const lifetime = { teardown: (end) => this.#endings.unshift(end) }
    this.model = new Model(seed)
    const api = await scriptedModel(lifetime, (request) => {
      // Thousands of whole conversations would fill the memory.
      api.requests.length = 0
      return this.model.reply(request)
    })
    const home = tempFolder()
    const onPuppet = (puppet) => this.agents.push(new Agent(puppet, seed))
    this.disk = await smallDisk(lifetime, DISK_MB)
    const env = claudeEnv({ home, modelUrl: api.url })
    const server = (this.server = await this.disk.startServer({ flags: FLAGS, onPuppet, home, env }))
    this.sessions = await Promise.all(AGENTS.map((agent) => server.createSession({ agent })))
    const common = { token: server.token, wire: this.wire }
    for (const name of ['phone', 'laptop']) {
      const proxy = await startProxy(undefined, server.url)
      this.users.push(new Device(name, { ...common, url: proxy.url, proxy, timing: IMPATIENT }, this.sessions))
    }
    // The others reconnect so readily that they would hide a server which had stopped feeding them.
    this.witness = new Device('witness', { ...common, url: server.url, timing: RETRY }, this.sessions)
    this.devices = [...this.users, this.witness]
  }

  measure() {
    if (this.up) this.peakMb = Math.max(this.peakMb, residentMB(this.server.pid))
  }

  expect = (promise, what, check) =>
    until(check, what, PATIENCE_MS).catch(() => void this.stuck.push({ promise, what }))

  async atRest() {
    const isAtRest = ({ view }, head) => view.live && view.head === head && !view.running && view.queue.length === 0
    const sessions = await Promise.all(this.sessions.map(({ id }) => this.server.session(id)))
    const level = ({ client, chats }) =>
      client.view.outbox.length === 0 && chats.every((chat, index) => isAtRest(chat, sessions[index].head))
    return this.devices.every(level)
  }

  /** Every session must come to rest by itself, and then work as new, though a reader has stopped reading. */
  async calm() {
    const { server, witness } = this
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

  async evidenceOf({ id, cwd }) {
    const { server, wire } = this
    const log = await server.transcript(id)
    const wholes = {}
    for (const { pos, full } of log)
      if (full) wholes[pos] = await server.call('GET', `/v1/sessions/${id}/blobs/${full.blob}`)
    const killed = this.killedKeepers.filter((keeper) => keeper.cwd === cwd)
    const agents = this.agents.filter(({ puppet }) => puppet.start.cwd === cwd)
    return structuredClone({
      log,
      wholes,
      session: await server.session(id),
      written: this.devices.flatMap(({ written }) => written[id]),
      lastMessage: this.witness.written[id].at(-1),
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

  /** What is left of each deleted session, once a wipe that had to wait has had its time. */
  async remainsOfDeleted() {
    const files = () => readdirSync(this.disk.outside(this.server.data), { recursive: true })
    const remains = () => files().filter((name) => this.deleted.some(({ id }) => name.includes(id)))
    await until(() => remains().length === 0, 'them to go', 10_000).catch(() => {})
    const answers = await Promise.all(this.deleted.map(({ id }) => this.server.request('GET', `/v1/sessions/${id}`)))
    return [...remains(), ...answers.flatMap(({ status, body }) => (status === 404 ? [] : `session ${body.id}`))]
  }

  /** With nothing to do, the agents leave with the server. So whatever is left then has been lost track of. */
  async leftovers() {
    this.up = false
    await this.server.stop()
    await until(() => processesOf(this.server.data).length === 0, 'them to end', 10_000).catch(() => {})
    return processesOf(this.server.data).map(({ args }) => args.join(' '))
  }

  async close() {
    await Promise.all((this.devices ?? []).map(({ client }) => client.close()))
    for (const { proxy } of this.users) proxy.close()
    for (const end of this.#endings) await end()
  }
}

/** The seed fixes the order of the faults and each actor's choices. It cannot fix the timing of real processes. */
export async function runChaos({ seed, faults: count, onFault = () => {} }) {
  const world = new World()
  const randomFor = (...names) => randomOf(seed, ...names)
  const random = randomFor('users')
  const faults = []
  let move = (user) => user.act(random)
  let ticking
  try {
    await world.open(seed)
    ticking = setInterval(() => {
      world.measure()
      for (const user of world.users) if (user.chats.length > 0) move(user)
    }, 40)
    await inflict(world, count, randomFor, (kind) => onFault(faults.push(kind)))
    move = (user) => user.chats.forEach((chat) => user.attend(chat, random))
    await world.calm()
    const sessions = await Promise.all(world.sessions.map((session) => world.evidenceOf(session)))
    const { stuck, peakMb, server } = world
    const undeleted = await world.remainsOfDeleted()
    return {
      faults,
      sessions,
      stuck,
      peakMb,
      undeleted,
      leftovers: await world.leftovers(),
      serverOutput: server.output,
    }
  } finally {
    clearInterval(ticking)
    await world.close()
  }
}
