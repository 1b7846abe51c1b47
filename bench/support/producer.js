// Stands in for the agents: one process, with a connection per session.
import { setImmediate as nextTick, setTimeout as sleep } from 'node:timers/promises'
import { Content } from './content.js'
import * as corpus from './corpus.js'
import { now } from './measure.js'

const contestant = await import(process.argv[2])
const publishers = new Map()
let scripts = []

async function publisherOf(address, session) {
  if (!publishers.has(session.id)) publishers.set(session.id, await contestant.publisher(address, session))
  return publishers.get(session.id)
}

const jobs = {
  /** With `folded`, only finished blocks are published, as by an app that joins the deltas before it stores them. */
  async load(address, session, turns, { folded } = {}) {
    const publisher = await publisherOf(address, session)
    const content = new Content()
    for (const event of corpus.session(turns)) {
      const block = content.add(event)
      if (folded && !block) continue
      await publisher.publish(folded ? block : event)
      if (event.type === 'turn_end') await publisher.flush()
    }
    return content.digest
  },

  /** Writes the next turn of each session, ending in `turn_end`, and returns their digests. */
  async prepare(address, sessions, count, round) {
    scripts = []
    for (const [index, session] of sessions.entries()) {
      const events = corpus
        .stream(count - 1, `${round} ${index}`)
        .map((event) => ({ ...event, id: `${round}-${event.id}` }))
      const unfinished = events.at(-1).type === 'text_delta' ? { type: events.at(-1).kind, id: events.at(-1).id } : []
      const publisher = await publisherOf(address, session)
      await publisher.begin?.()
      scripts.push({ publisher, events: [events, unfinished, { type: 'turn_end', reason: 'done' }].flat() })
    }
    return scripts.map(({ events }) => ({ digest: Content.of(events).digest, length: events.length }))
  },

  /** As fast as they go, 100 events of a session at a time. */
  async burst() {
    for (let from = 0; scripts.some(({ events }) => from < events.length); from += 100) {
      for (const { publisher, events } of scripts)
        for (const event of events.slice(from, from + 100)) publisher.publish(event)
      await nextTick()
    }
  },

  /** The sessions are spread evenly over each period. Returns when each event was published. */
  async pace(_address, perSecond) {
    const times = scripts.map(() => [])
    const start = now()
    for (let step = 0; scripts.some(({ events }) => step < events.length); step++) {
      for (const [index, { publisher, events }] of scripts.entries()) {
        const early = start + ((step + index / scripts.length) * 1000) / perSecond - now()
        if (early > 0) await sleep(early)
        if (step >= events.length) continue
        times[index].push({ at: now(), characters: events[step].type === 'text_delta' ? events[step].text.length : 0 })
        publisher.publish(events[step])
      }
    }
    return times
  },
}

process.on('message', ({ job, address, args }) =>
  jobs[job](address, ...args).then(
    (result) => process.send({ result }),
    (error) => process.send({ error: error.stack }),
  ),
)
process.on('disconnect', () => process.exit())
