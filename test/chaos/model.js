// The model behind the real Claude Code. It improvises turns of random steps, and notes what it is told and says.
import { randomUUID } from 'node:crypto'
import { hold, text, tool } from '../support/scripted-model.js'
import { ENDLESS, EVERYTHING } from './agent.js'
import { randomOf } from './random.js'

/** A turn's last block starts so, and no other does. */
export const FINISHED = 'Finished'
/** Each command that runs adds its own line to this file in the session's folder. */
export const LEDGER = 'ledger'

/** Claude Code does not pass a message's id on, so the text carries it. */
export const signed = (words, id) => `${words} [[${id}]]`

export class Model {
  /** `doubled` are the messages that stood twice in one conversation. */
  notes = { heard: new Set(), doubled: new Set(), blocks: [] }
  #random

  constructor(seed) {
    this.#random = randomOf(seed, 'model')
  }

  #block(start) {
    const words = [start, randomUUID(), ...Array.from({ length: this.#random.below(10) }, (_, n) => `word${n}`)]
    this.notes.blocks.push(words.join(' '))
    const pauses = words.map(() => hold())
    for (const pause of pauses) void pause.reached.then(() => this.#random.pause(40)).then(pause.release)
    return text(words.flatMap((word, index) => [index ? ` ${word}` : word, pauses[index]]))
  }

  reply = ({ messages, said }) => {
    const all = [...JSON.stringify(messages).matchAll(/\[\[(\w+-\d+)\]\]/g)].map(([, id]) => id)
    for (const id of all) this.notes.heard.add(id)
    for (const id of all.filter((each, index) => all.indexOf(each) < index)) this.notes.doubled.add(id)
    const isNewest = (words) => said.includes(signed(words, all.at(-1)))
    if (isNewest(ENDLESS)) return [this.#block('Never ending'), hold()]
    if (!isNewest(EVERYTHING) && this.#random.oneIn(2)) return [this.#block(FINISHED)]
    return [this.#block('Next'), tool('Bash', { command: `echo ${randomUUID()} >> ${LEDGER}` })]
  }
}
