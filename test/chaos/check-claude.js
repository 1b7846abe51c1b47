// The checks for a session of the real Claude Code, whose witnesses are the model and the ledger of commands that ran.
import { idsOf, LOSS_CODES, ofType, times, turnsOf } from './evidence.js'
import { FINISHED } from './model.js'

const about = (line) => (event) => event.input?.command?.includes(line)

function* draftsAreAsSaid({ connections, model }) {
  for (const [id, text] of connections.flatMap(({ drafts }) => Object.entries(drafts)))
    if (!model.blocks.some((block) => block.startsWith(text))) yield `draft ${id} was garbled`
}

function* saidIsStored({ log, model, ran }) {
  const blocks = ofType(log, 'assistant_text')
  const whole = blocks.filter(({ partial }) => !partial).map(({ text }) => text)
  for (const { pos, text, partial } of blocks) {
    if (!model.blocks.some((block) => (partial ? block.startsWith(text) : block === text)))
      yield `block ${pos} is not stored as it was said`
    if (times(whole, text) > 1) yield `block ${pos} is doubled`
  }
  const calls = ofType(log, 'tool_call')
  for (const line of ran)
    if (calls.filter(about(line)).length !== 1) yield `command ${line} ran, but is not in the log once`
}

function* heardOnce({ log, written, model, ran }) {
  const shown = idsOf(log, 'user_message')
  for (const id of written) {
    if (model.doubled.includes(id) || (model.heard.includes(id) && !shown.includes(id)))
      yield `message ${id} reached the model more often than the log says`
  }
  for (const line of ran) if (times(ran, line) > 1) yield `command ${line} ran twice`
}

function* answersAreHeard({ log, ran }) {
  const cards = ofType(log, 'approval_request')
  for (const line of ran)
    if (cards.find(about(line))?.stamp?.outcome !== 'allowed') yield `command ${line} ran without an Allow`
  for (const { end, events } of turnsOf(log)) {
    for (const card of ofType(events, 'approval_request').filter(({ stamp }) => stamp?.outcome === 'allowed')) {
      const failed = events.some(({ id, isError }) => id === card.callId && isError)
      if (end?.reason === 'done' && !failed && !ran.some((line) => about(line)(card)))
        yield `card ${card.id} was allowed, but nothing ran`
    }
  }
}

function* endsAreReal({ log, model }) {
  for (const { start, message, end, events } of turnsOf(log)) {
    const last = ofType(events, 'assistant_text', 'tool_call').at(-1)
    const finished = last?.text?.startsWith(FINISHED) && !last.partial && model.heard.includes(message?.id)
    if (end?.reason === 'done' && !finished) yield `the turn at ${start.pos} ends as done, which is not what happened`
    const explained = events.some(({ level, code }) => level === 'error' || LOSS_CODES.includes(code))
    if (end?.reason === 'error' && !explained) yield `the turn at ${start.pos} failed without a word`
  }
}

export const CLAUDE_CHECKS = [
  [1, draftsAreAsSaid],
  [2, saidIsStored],
  [3, heardOnce],
  [4, answersAreHeard],
  [5, endsAreReal],
]
