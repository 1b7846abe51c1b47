import { readdirSync, readFileSync } from 'node:fs'
import t from 'tap'
import { createViewer, initialState, reduce } from '#src/client/index.js'
import { envelope, event, init } from './support.js'

function freeze(value) {
  if (value && typeof value === 'object') Object.values(Object.freeze(value)).forEach(freeze)
  return value
}

const outline = ({ pos, kind, state, answerable, children }) => ({
  pos,
  kind,
  ...(kind === 'tool' && { state, children: children.map(outline) }),
  ...(kind === 'approval' && { state, answerable }),
})

const observe = (state, view) => ({
  ...view,
  items: view.items.map(outline),
  drafts: view.drafts.map(({ id, text }) => ({ id, text })),
  queue: view.queue.map(({ event }) => event.id),
  approvals: view.approvals.map(({ event }) => event.id),
  cursor: state.cursor?.pos ?? null,
  oldest: state.oldest,
})

const fixtures = new URL('../fixtures/reducer/', import.meta.url)
for (const file of readdirSync(fixtures))
  for (const { name, steps } of JSON.parse(readFileSync(new URL(file, fixtures), 'utf8')))
    t.test(name, async (t) => {
      const viewOf = createViewer()
      let state = initialState
      for (const { input, expect } of steps) {
        if (input) state = reduce(freeze(state), freeze(input))
        const seen = observe(state, freeze(viewOf(state)))
        for (const field in expect) t.strictSame(seen[field], expect[field], field)
      }
    })

const history = [
  init,
  event(2, 'user_message', { id: 'm', text: 'Go' }),
  event(3, 'tool_call', { id: 'a', name: 'Task', input: {} }),
  event(4, 'assistant_text', { id: 's', text: 'Inside', parent: 'a' }),
  event(5, 'tool_call', { id: 'b', name: 'Bash', input: {} }),
]

t.test('only what changes gets a new identity', async (t) => {
  const viewOf = createViewer()
  let state = reduce(initialState, envelope(history, { running: true }))
  const first = viewOf(state)

  state = reduce(state, { type: 'text_delta', id: 'd', kind: 'assistant_text', text: 'Hi' })
  const streaming = viewOf(state)
  for (const part of ['items', 'events', 'queue', 'outbox', 'approvals']) t.equal(streaming[part], first[part], part)

  state = reduce(state, event(6, 'tool_result', { id: 'b', name: 'Bash', output: 'ok' }))
  state = reduce(state, event(7, 'assistant_text', { id: 'd', text: 'Hi' }))
  const { items, events } = viewOf(state)
  t.strictSame(
    first.items.map((item, index) => item === items[index]),
    [true, true, false],
  )
  t.equal(items[3].key, streaming.drafts[0].key, 'a block has the key of its draft')
  t.equal(viewOf(reduce(state, envelope(structuredClone(events), { running: true }))).items, items, 'a fresh replay')
})

t.test('a delta does not read the history', async (t) => {
  const viewOf = createViewer()
  let reads = 0
  const replayed = reduce(initialState, envelope(history))
  const state = { ...replayed, events: new Proxy(replayed.events, { get: (events, key) => (reads++, events[key]) }) }
  const outgoing = [{ id: 'p', command: { type: 'send', id: 'p', text: 'Next' } }]
  viewOf(state, outgoing)
  reads = 0
  const view = viewOf(reduce(state, { type: 'text_delta', id: 'd', kind: 'thinking', text: 'Hm' }), outgoing)
  t.equal(view.drafts[0].text, 'Hm')
  t.equal(reads, 0)
})

t.test('a placeholder goes when its event comes, or when the cursor reaches its ack', async (t) => {
  const entry = (id, eventPos) => ({ id, eventPos, command: { type: 'send', id, text: id } })
  const outgoing = [entry('m'), entry('passed', 5), entry('ahead', 6), entry('unsent')]
  const { outbox } = createViewer()(reduce(initialState, envelope(history)), outgoing)
  t.strictSame(outbox, outgoing.slice(2))
})

t.test("a subagent's call runs past its turn only while there is background work", async (t) => {
  const call = event(6, 'tool_call', { id: 'c', name: 'Bash', input: {}, parent: 'a' })
  const events = [...history, call, event(7, 'turn_end', { reason: 'done' })]
  const stateWith = (session) =>
    createViewer()(reduce(initialState, envelope(events, { session }))).items[1].children[1].state
  t.equal(stateWith({ background: 1 }), 'running')
  t.equal(stateWith({}), 'stopped')
})
