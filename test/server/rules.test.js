import '../support/fresh-build.js'
import fc from 'fast-check'
import t from 'tap'
import { bodyOf, Chunker } from '#plugins/replay-chunking/chunker.js'
import { IdleTimer } from '#plugins/session-lifecycle/live-session.js'
import { Ring, Rings } from '#plugins/transcript-storage/ring.js'
import { shorten } from '#plugins/transcript-storage/shorten.js'
import { MAX_EVENT_BYTES } from '#schemas/limits.js'
import { until } from '../support/wait.js'

const holds = (t, ...property) => t.doesNotThrow(() => fc.assert(fc.property(...property), { seed: 1, numRuns: 200 }))
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0)
const sizes = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1, maxLength: 60 })

t.test('a ring holds the longest run that fits both caps, whether it grew or was refilled', async (t) => {
  holds(t, sizes, fc.integer({ min: 1, max: 20 }), fc.integer({ min: 1, max: 2000 }), (sizes, events, bytes) => {
    const [grown, refilled] = [new Ring(0, { events, bytes }), new Ring(sizes.length, { events, bytes })]
    for (const size of sizes) grown.append(new Uint8Array(size))
    sizes.toReversed().every((size) => refilled.prepend(new Uint8Array(size)))
    const first =
      sizes.findIndex((_, n) => sizes.length - n <= events && sum(sizes.slice(n)) <= bytes) + 1 || sizes.length
    return [grown, refilled].every((ring) => ring.first === first && ring.bytes === sum(sizes.slice(first - 1)))
  })
})

t.test('over their budget, the ring that was used longest ago goes', async (t) => {
  const rings = new Rings({ events: 10, bytes: 100 }, 250)
  for (const id of ['a', 'b', 'a', 'c']) {
    rings.open(id, () => 0)
    rings.update(id, (ring) => ring.append(new Uint8Array(100)))
  }
  t.same(
    ['a', 'b', 'c'].filter((id) => rings.peek(id)),
    ['a', 'c'],
  )
})

t.test('envelopes keep to the limit and hold every event once, in order', async (t) => {
  holds(t, sizes, fc.integer({ min: 500, max: 3000 }), (sizes, limit) => {
    const chunker = new Chunker({ truncated: false, running: true, oldest: 1, resumed: false }, { title: '題' }, limit)
    const events = sizes.map((size) => 'x'.repeat(size))
    const sealed = events.map((event) => chunker.add(Buffer.from(JSON.stringify(event)))).filter(Boolean)
    const frames = [...sealed, chunker.finish()].map(({ opening, events }) => Buffer.concat([opening, bodyOf(events)]))
    const envelopes = frames.map((frame) => JSON.parse(frame))
    return (
      frames.every((frame) => frame.length <= limit) &&
      envelopes.every(
        ({ seq, last, session }, n) => seq === n && last === (n === sealed.length) && last === !!session,
      ) &&
      envelopes.flatMap((envelope) => envelope.events).join() === events.join()
    )
  })
})

t.test('any event can be shortened to the limit, keeping its ids and whole characters', async (t) => {
  const long = fc
    .tuple(fc.string({ unit: 'binary', minLength: 1 }), fc.nat(4000))
    .map(([unit, times]) => unit.repeat(times))
  const wide = fc.tuple(fc.jsonValue(), fc.nat(3000)).map(([item, times]) => Array.from({ length: times }, () => item))
  const input = fc.oneof(long, wide, fc.dictionary(long, fc.oneof(long, wide), { maxKeys: 3 }))
  const id = 'i'.repeat(3000)
  holds(t, input, (input) => {
    const json = shorten({ pos: 1, ts: 1, type: 'tool_call', id, name: 'Tool', input }, { blob: 'b', bytes: 1 })
    const short = JSON.parse(json)
    return (
      Buffer.byteLength(json) <= MAX_EVENT_BYTES &&
      short.id === id &&
      (typeof input !== 'string' || input.startsWith(short.input))
    )
  })
})

t.test('time for which the process stands still, as when its host sleeps, is not idle time', async (t) => {
  let expired = false
  const timer = new IdleTimer(100, () => (expired = true))
  timer.restart(true)
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300)
  await new Promise((resolve) => setTimeout(resolve, 1))
  t.equal(expired, false)
  await until(() => expired)
  timer.restart(false)
})
