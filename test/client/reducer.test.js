// What a client in any language must do is in test/fixtures/reducer. This is what the library adds.
import '../support/fresh-build.js'
import t from 'tap'
import { createViewer, initialState, reduce } from '#src/client/index.js'
import { envelope, event, init } from './support.js'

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
