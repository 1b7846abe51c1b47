import assert from 'node:assert/strict'
import { Value } from '@sinclair/typebox/value'
import { AgentEvent } from '#schemas/agent.js'
import { NOTICES } from '#schemas/notices.js'
import { tempFolder } from './folders.js'
import { until } from './wait.js'

/** Runs an adapter in this process, as a keeper would, and checks each of its events against the schema. */
export function hostAgent(t, adapter, start, options) {
  const events = []
  const returnedByNext = new Set()
  let room = Promise.resolve()
  let sent = 0

  const emit = (emitted) => {
    const event = JSON.parse(JSON.stringify(emitted))
    if (!Value.Check(AgentEvent, event)) t.fail('an event fits no schema', { event })
    const { type, code, values } = event
    if ((type === 'notice' || type === 'exited') && !Value.Check(NOTICES[values.as ?? code], values))
      t.fail("a notice's values do not fit the table", { event })
    events.push(event)
  }
  const agent = adapter({ trusted: false, folder: tempFolder(), ...start }, { emit, room: () => room }, options)
  t.teardown(() => agent.close())

  const host = {
    events,
    handle: (command) => agent.handle(command),
    close: () => agent.close(),
    all: (type) => events.filter((event) => event.type === type),

    /** The first event of this type that `next` has not given before. */
    async next(type, matches = () => true) {
      const find = () => events.find((event) => event.type === type && !returnedByNext.has(event) && matches(event))
      const event = await until(find, type).catch((error) => assert.fail(`${error.message}: ${JSON.stringify(events)}`))
      returnedByNext.add(event)
      return event
    },

    /** Returns the message's id. */
    send(text, attachments) {
      const messageId = `m${++sent}`
      agent.handle({ type: 'prompt', messageId, text, attachments })
      return messageId
    },

    /** Sends a message, and resolves with the events up to the end of its turn. */
    async turn(text, attachments) {
      const from = events.length
      host.send(text, attachments)
      return events.slice(from, events.indexOf(await host.next('turn_end')) + 1)
    },

    answer: (card, optionId, more) => agent.handle({ type: 'answer', approvalId: card.id, optionId, ...more }),

    /** Has no room until the returned function is called. */
    fill() {
      let makeRoom
      room = new Promise((resolve) => (makeRoom = resolve))
      return makeRoom
    },
  }
  return host
}

const BACKSTAGE = new Set(['text_delta', 'ready', 'controls', 'configured', 'usage', 'identified', 'background'])

/** The types of the events that shape a transcript, in order. */
export const outline = (events) => events.map((event) => event.type).filter((type) => !BACKSTAGE.has(type))
