// The mind of a puppet: it works through turns of random steps, and notes all that it is told and all that it says.
// Its events have no `key`, so only the keeper's numbers stand between the log and a repeat.
import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { CONTROLS, OPTIONS } from '../support/puppet.js'
import { randomOf } from './random.js'

/** A message with this text gets every kind of step. */
export const EVERYTHING = 'Do everything'
/** A message with this text gets more output than a socket's buffers hold. */
export const FLOOD = 'Flood'

/** A message with this text gets a turn that only Stop ends. */
export const ENDLESS = 'Go on for ever'

export class Agent {
  /** `said` is what the log should have of this run, and `ends` how each message's turn ended. `busy` stays true if the run ends in mid-turn. */
  notes = { got: [], taken: [], returned: [], said: [], ends: {}, busy: false, killed: false }
  #seed
  #unread = []
  #interrupted = false

  constructor(puppet, seed) {
    this.puppet = puppet
    this.#seed = seed
    puppet.on('command', (command) => this.alive && this.#obey(command))
    puppet.say({ type: 'ready', controls: CONTROLS })
  }

  get alive() {
    return !this.puppet.gone && !this.notes.killed
  }

  get #working() {
    return this.alive && !this.#interrupted
  }

  kill() {
    this.notes.killed = true
    this.puppet.exit()
  }

  #obey(command) {
    this.notes.got.push(command)
    if (command.type === 'prompt') {
      this.#unread.push(command)
      if (!this.notes.busy) this.#work()
    } else if (command.type === 'withdraw') this.#giveBack(({ messageId }) => messageId === command.messageId)
    else if (command.type === 'interrupt') {
      this.#giveBack(() => true)
      this.#interrupted = true
    }
  }

  #giveBack(which) {
    for (const { messageId } of this.#unread.filter(which)) {
      this.notes.returned.push(messageId)
      this.puppet.say({ type: 'returned', messageId })
    }
    this.#unread = this.#unread.filter((prompt) => !which(prompt))
  }

  #take() {
    const prompt = this.#unread.shift()
    this.notes.taken.push(prompt.messageId)
    this.puppet.say({ type: 'taken', messageId: prompt.messageId })
    return prompt
  }

  async #work() {
    this.notes.busy = true
    while (this.#unread.length > 0) {
      this.#interrupted = false
      const { messageId, text } = this.#take()
      const random = randomOf(this.#seed, messageId)
      for (const step of this.#plan(text, random)) {
        if (this.#working && this.#unread.length > 0) this.#take()
        if (this.#working) await step()
      }
      if (!this.alive) return
      this.notes.ends[messageId] = this.#interrupted ? 'interrupted' : 'done'
      this.puppet.end(this.notes.ends[messageId])
    }
    this.notes.busy = false
  }

  #plan(text, random) {
    const write = () => this.#write(random, text !== EVERYTHING)
    const ask = () => this.#ask()
    const tool = () => this.#tools(1, random.oneIn(8) ? 300_000 : 200)
    const burst = () => this.#tools(10, 15_000)
    if (text === ENDLESS) return [() => this.#waitFor(() => false)]
    if (text === FLOOD) return [() => this.#tools(400, 15_000)]
    if (text === EVERYTHING) return [write, ask, tool, burst, write]
    return Array.from({ length: 1 + random.below(5) }, () => random.pick([write, write, write, ask, ask, tool, burst]))
  }

  #say(event) {
    this.notes.said.push(event)
    return this.puppet.say(event)
  }

  async #write(random, mayDawdle) {
    const block = { type: 'assistant_text', id: randomUUID(), text: '', partial: true }
    this.notes.said.push(block)
    // Some blocks are so long that the server confirms a part of their draft, and so slow that they span a restart.
    const [padding, pace] = mayDawdle && random.oneIn(6) ? ['é🎉'.repeat(1500), 600] : ['', 20]
    for (let words = 3 + random.below(20); words > 0 && this.#working; words--) {
      const word = `${words}${padding} `
      block.text += word
      await this.puppet.delta(block.id, word)
      await random.pause(pace)
    }
    if (!this.#working) return
    delete block.partial
    await this.puppet.say(block)
  }

  async #tools(count, size) {
    for (; count > 0 && this.#working; count--) {
      const id = randomUUID()
      this.#say({ type: 'tool_call', id, name: 'Bash', input: { command: 'make' } })
      await this.#say({ type: 'tool_result', id, name: 'Bash', output: id.padEnd(size, ' line') })
    }
  }

  async #ask() {
    const id = randomUUID()
    await this.#say({ type: 'approval_request', id, kind: 'tool', name: 'Bash', input: {}, options: OPTIONS })
    await this.#waitFor(() => this.notes.got.some(({ approvalId }) => approvalId === id))
  }

  async #waitFor(check) {
    while (this.#working && !check()) await sleep(10)
  }
}
