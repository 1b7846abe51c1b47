// An agent that the test drives. It runs in a real keeper, but every word of it comes from here.
import { randomUUID } from 'node:crypto'
import { EventEmitter, once } from 'node:events'
import { createServer } from 'node:net'
import { readLines, writeLine } from './lines.js'
import { until } from './wait.js'

export const CONTROLS = {
  steer: true,
  modes: [
    { id: 'default', label: 'Ask', asks: true },
    { id: 'plan', label: 'Plan', asks: true },
  ],
  models: [],
  commands: [],
}

export const OPTIONS = [
  { id: 'yes', label: 'Allow', effect: 'allow_once' },
  { id: 'no', label: 'Deny', effect: 'deny' },
]

export const puppetDefinition = (port) => ({
  name: 'puppet',
  label: 'Puppet',
  description: 'Driven by a test',
  controls: CONTROLS,
  adapter: new URL('puppet-adapter.js', import.meta.url).href,
  options: { port },
})

/** One run of the agent. It emits `command` for each command, and has `start`, `env`, `keeperPid` and `childPid`. */
class Puppet extends EventEmitter {
  commands = []
  gone = false
  #socket
  #taken = new Set()

  constructor(socket, hello) {
    super()
    this.#socket = socket
    this.closed = new Promise((resolve) => socket.on('close', resolve))
    Object.assign(this, hello)
  }

  /** Says agent events. Await it to go no faster than the keeper takes them. */
  async say(...events) {
    if (this.gone || writeLine(this.#socket, events)) return
    await until(() => this.gone || !this.#socket.writableNeedDrain, 'the keeper to take more', 120_000)
  }

  /** The next command of this type that has not been asked for yet. */
  async next(type) {
    const find = () => this.commands.find((command) => command.type === type && !this.#taken.has(command))
    const command = await until(find, `the agent to get ${type}`)
    this.#taken.add(command)
    return command
  }

  /** Waits for the next prompt and takes it. */
  async take() {
    const prompt = await this.next('prompt')
    await this.say({ type: 'taken', messageId: prompt.messageId })
    return prompt
  }

  text = (text, id = randomUUID()) => this.say({ type: 'assistant_text', id, text })
  delta = (id, text) => this.say({ type: 'text_delta', id, kind: 'assistant_text', text })
  end = (reason = 'done') => this.say({ type: 'turn_end', reason })
  ask = (id, fields) =>
    this.say({
      type: 'approval_request',
      id,
      kind: 'tool',
      name: 'Bash',
      input: { command: 'ls' },
      options: OPTIONS,
      ...fields,
    })

  /** The agent exits, and its keeper says so. */
  exit = () => this.#socket.end()
}

/** `onPuppet` sets up each new run. By default a run says `ready` and then waits for the test. */
export async function startPuppets(onPuppet = (puppet) => puppet.say({ type: 'ready', controls: CONTROLS })) {
  const puppets = []
  const server = createServer({ noDelay: true }, async (socket) => {
    let puppet
    for await (const message of readLines(socket.on('error', () => {}))) {
      if (puppet) {
        puppet.commands.push(message)
        puppet.emit('command', message)
      } else {
        puppets.push((puppet = new Puppet(socket, message)))
        onPuppet(puppet)
      }
    }
    if (puppet) puppet.gone = true
  })
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  return { puppets, port: server.address().port }
}
