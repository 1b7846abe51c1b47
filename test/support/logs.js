import { randomUUID } from 'node:crypto'
import { hostname } from 'node:os'

/** Writes a session straight into storage, while no server runs. */
export async function storeSession(storage, events = [], fields = {}) {
  const now = Date.now()
  const session = {
    id: randomUUID(),
    machine: (await storage.keyValues('server').get('machine')) ?? hostname().replace(/\.local$/, ''),
    agent: 'demo',
    cwd: '/project',
    title: 'Stored',
    preview: '',
    running: false,
    status: 'idle',
    queueHeld: false,
    archived: false,
    head: 0,
    createdAt: now,
    updatedAt: now,
    ...fields,
  }
  const append = (events) =>
    storage.commit({
      events: events.map((event) => ({ pos: ++session.head, ts: Date.now(), ...event })),
      session,
      work: { approvals: [], queue: [], orders: [] },
      pins: [1],
      active: false,
    })
  await append([{ type: 'session_init', agent: session.agent, cwd: session.cwd }])
  await append(events)
  return session
}

export const reply = (text, fields) => ({ type: 'assistant_text', id: randomUUID(), text, ...fields })
