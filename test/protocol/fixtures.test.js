import '../support/fresh-build.js'
import { readdirSync, readFileSync } from 'node:fs'
import t from 'tap'
import { Command, LoggedEvent, ServerFrame } from '#schemas/index.js'
import { createViewer, initialState, reduce } from '#src/client/index.js'
import { misfit } from '../support/schemas.js'

const folder = new URL('../fixtures/reducer/', import.meta.url)
const read = (file) => freeze(JSON.parse(readFileSync(new URL(file, folder), 'utf8')))
const files = readdirSync(folder).filter((file) => file.endsWith('.json'))

/** A reducer that changed its input would then throw. */
function freeze(value) {
  if (value && typeof value === 'object') Object.values(Object.freeze(value)).forEach(freeze)
  return value
}

const INPUTS = {
  frame: (frame) => frame,
  disconnected: () => ({ local: 'disconnected' }),
  page: (events) => ({ local: 'page', events }),
  latest: () => ({ local: 'latest' }),
  whole: (event) => ({ local: 'whole', event }),
  restored: (copy) => ({ local: 'restored', ...copy }),
}

const outline = ({ pos, kind, event, state, answerable, stamp, to, children }) => ({
  pos,
  kind,
  ...(event?.full && { shortened: true }),
  ...(event?.text !== undefined && { text: event.text }),
  ...(kind === 'tool' && { state, children: children.map(outline) }),
  ...(kind === 'rewound' && { to, children: children.map(outline) }),
  ...(kind === 'turn_end' && event.checkpoint && { checkpoint: event.checkpoint }),
  ...(kind === 'approval' && { state, answerable }),
  ...(stamp?.by && { by: stamp.by }),
})

const observe = (state, view) => ({
  ...view,
  items: view.items.map(outline),
  drafts: view.drafts.map(({ id, kind, text }) => ({ id, kind, text })),
  queue: view.queue.map(({ event }) => event.id),
  outbox: view.outbox.map(({ id }) => id),
  approvals: view.approvals.map(({ event }) => event.id),
  cursor: state.cursor?.pos ?? null,
  oldest: state.oldest,
  reconnect: state.gap,
  status: view.session?.status,
})

for (const { name, steps } of files.flatMap(read))
  t.test(name, async (t) => {
    const viewOf = createViewer()
    let state = initialState
    let outbox = []
    for (const [key, value] of steps.flatMap(Object.entries)) {
      if (key === 'outbox') outbox = value.map((entry) => ({ id: entry.command.id, ...entry }))
      else if (key !== 'expect') state = freeze(reduce(state, INPUTS[key](value)))
      const seen = observe(state, freeze(viewOf(state, outbox)))
      if (key === 'expect') for (const field in value) t.strictSame(seen[field], value[field], field)
    }
  })

t.test('the fixtures fit the schemas, and have every type of frame', async (t) => {
  const steps = files.flatMap((file) => (file === 'unknown.json' ? [] : read(file))).flatMap(({ steps }) => steps)
  const frames = steps.flatMap(({ frame }) => frame ?? [])
  const events = steps.flatMap(({ page, whole, restored }) => page ?? whole ?? restored?.events ?? [])
  const commands = steps.flatMap(({ outbox = [] }) => outbox.map(({ command }) => command))
  const misfits = (schema, values) => values.flatMap((value) => misfit(schema, value) ?? [])
  t.strictSame([...misfits(ServerFrame, frames), ...misfits(LoggedEvent, events), ...misfits(Command, commands)], [])

  const shown = new Set(frames.flatMap((frame) => [frame, ...(frame.events ?? [])]).map(({ type }) => type))
  const missing = ServerFrame.anyOf.map(({ properties }) => properties.type.const).filter((type) => !shown.has(type))
  t.strictSame(missing, [])
})
