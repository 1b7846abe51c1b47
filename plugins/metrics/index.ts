import type { FastifyInstance } from 'fastify'
import fp from 'fastify-plugin'
import type { DiskUse } from '../../schemas/housekeeping.ts'
import { responses, Bytes, typed } from '../requests/index.ts'

const METRICS = {
  sockets: 'Open WebSockets',
  agents: 'Running agents',
  sessions_running: 'Sessions in a turn',
  sessions_waiting: 'Sessions that wait for an answer',
  sessions_blocked: 'Sessions whose output cannot be stored',
  events_total: 'Events logged since the start',
  server_errors_total: 'HTTP responses with a 5xx status since the start',
  refused_total: 'HTTP responses with status 401 or 403 since the start',
}
type Readings = Record<keyof typeof METRICS, number>

function startCounting(app: FastifyInstance): () => Readings {
  const totals = { events_total: 0, server_errors_total: 0, refused_total: 0 }
  app.lifecycle.on('changed', ({ events }) => (totals.events_total += events.length))
  app.addHook('onResponse', (_, { statusCode }, done) => {
    if (statusCode >= 500) totals.server_errors_total++
    else if (statusCode === 401 || statusCode === 403) totals.refused_total++
    done()
  })
  return () => {
    const live = app.lifecycle.inUse()
    const sessions = live.map(({ state }) => state.session)
    return {
      ...totals,
      sockets: app.sockets.peers.size,
      agents: live.filter(({ agent }) => agent).length,
      sessions_running: sessions.filter(({ running }) => running).length,
      sessions_waiting: sessions.filter(({ status }) => status === 'waiting').length,
      sessions_blocked: sessions.filter(({ problem }) => problem).length,
    }
  }
}

/** Counting reads every folder, so scrapes share a result for this long. */
const DISK_USE_KEPT_MS = 60_000

/** Made at the first scrape, since most servers never get one. */
async function createRegistry(read: () => Readings, diskUse: () => Promise<Required<DiskUse>>) {
  const { collectDefaultMetrics, Counter, Gauge, Registry } = await import('prom-client')
  const registry = new Registry()
  collectDefaultMetrics({ register: registry })
  for (const key of Object.keys(METRICS) as (keyof Readings)[]) {
    const metric = new (key.endsWith('_total') ? Counter : Gauge)({
      name: `holdfast_${key}`,
      help: METRICS[key],
      registers: [registry],
      collect() {
        metric.reset()
        metric.inc(read()[key])
      },
    })
  }
  let countedAt = -Infinity
  const disk = new Gauge({
    name: 'holdfast_disk_bytes',
    help: 'What the data folder takes: all sessions together, and the rest by name',
    labelNames: ['part'],
    registers: [registry],
    async collect() {
      if (performance.now() < countedAt + DISK_USE_KEPT_MS) return
      countedAt = performance.now()
      // The other metrics matter most just when the database cannot be read.
      const use = await diskUse().catch(() => undefined)
      disk.reset()
      if (!use) return
      disk.set(
        { part: 'sessions' },
        use.sessions.reduce((sum, { bytes }) => sum + bytes, 0),
      )
      for (const { name, bytes } of use.other) disk.inc({ part: name }, bytes)
    },
  })
  return registry
}

export default fp(
  async (app) => {
    const read = startCounting(app)
    let made: ReturnType<typeof createRegistry> | undefined

    typed(app).get('/metrics', {
      schema: {
        tags: ['Machine'],
        operationId: 'getMetrics',
        summary: "The server's state, for Prometheus",
        produces: ['text/plain'],
        response: responses({ 200: Bytes }),
      },
      async handler(_, reply) {
        const registry = await (made ??= createRegistry(read, app.storage.diskUse))
        return reply.type(registry.contentType).send(await registry.metrics())
      },
    })
  },
  { name: 'metrics', dependencies: ['access', 'session-lifecycle', 'sockets'] },
)
