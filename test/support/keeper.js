import { randomBytes } from 'node:crypto'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { keeperRunner } from '#src/keeper/link/runner.js'
import { tempFolder } from './folders.js'
import { until } from './wait.js'

export const puppet = {
  name: 'puppet',
  label: 'Puppet',
  description: 'Does what its prompt says',
  controls: { steer: true, modes: [], models: [], commands: [] },
  adapter: new URL('keeper-adapter.js', import.meta.url).href,
}

export const newId = () => randomBytes(8).toString('hex')
export const prompt = (messageId, ...steps) => ({ type: 'prompt', messageId, text: JSON.stringify(steps) })
export const delta = (id, text, more) => ({ type: 'text_delta', id, kind: 'assistant_text', text, ...more })
export const turnEnd = { type: 'turn_end', reason: 'done' }

/** Reads a link on demand, and gathers what it has given. */
export function reader(link, { confirm = false } = {}) {
  const batches = link.output[Symbol.asyncIterator]()
  const seen = {
    link,
    batches: [],
    events: [],
    handed: [],
    seq: 0,
    types: () => seen.events.map(({ type }) => type),
    /** Reads one batch. There is none at the end. */
    async next() {
      const { value: batch } = await batches.next()
      if (!batch) return
      seen.batches.push(batch)
      seen.events.push(...batch.events)
      seen.handed.push(...batch.handed)
      seen.seq = batch.seq
      if (confirm) link.confirm(batch.seq)
      return batch
    },
    /** Reads up to an event of this type, or to the end. */
    async to(type) {
      for (let batch; (batch = await seen.next());) if (batch.events.some((event) => event.type === type)) return seen
      if (type) throw new Error(`The output ended before ${type}: ${JSON.stringify(seen.events.at(-1))}`)
      return seen
    },
    toEnd: () => seen.to(),
  }
  return seen
}

/** A data folder and a runner, for one puppet. Its PATH is an empty folder, so it finds no real sleep inhibitor. */
export function setUp(t, { data = tempFolder(), graceMs, agent, before } = {}) {
  const cwd = tempFolder()
  const bin = tempFolder()
  const id = newId()
  const options = {
    data,
    graceMs,
    env: { PATH: bin, HOME: cwd },
    agents: [{ ...puppet, options: { before }, ...agent }],
  }
  const runner = keeperRunner(options)
  const lines = (name) =>
    (existsSync(join(cwd, name)) ? readFileSync(join(cwd, name), 'utf8') : '').split('\n').slice(0, -1)
  const noted = (name) => until(() => lines(name).length > 0 && lines(name), `the puppet to note ${name}`)
  t.teardown(() => existsSync(data) && runner.sweep(new Set()))
  return {
    id,
    cwd,
    bin,
    data,
    options,
    runner,
    lines,
    noted,
    file: (extension) => join(data, 'keepers', `${id}.${extension}`),
    open: (gate) => writeFileSync(join(cwd, gate), ''),
    keeperPid: async () => Number((await noted('keeper'))[0]),
    toolPids: async () => (await noted('pids')).map(Number),
    start: (how) => reader(runner.start(id, 'puppet', { cwd, trusted: false }), how),
    /** As the next server would. */
    find: (seq, how) => reader(keeperRunner(options).find(id, seq), how),
  }
}
