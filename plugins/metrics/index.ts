import type { FastifyInstance } from 'fastify'
import fp from 'fastify-plugin'
import { responses, Bytes, typed } from '../requests/index.ts'
import type { SessionView } from '../session-lifecycle/index.ts'
import { addFleetMetrics } from './fleet.ts'

type Reading = [name: string, help: string, read: () => number]

function startCounting(app: FastifyInstance): Reading[] {
  const totals = { events: 0, errors: 0, refused: 0 }
  app.lifecycle.on('changed', ({ events }) => (totals.events += events.length))
  app.addHook('onResponse', (_, { statusCode }, done) => {
    if (statusCode >= 500) totals.errors++
    else if (statusCode === 401 || statusCode === 403) totals.refused++
    done()
  })
  const sessions = (counts: (view: SessionView) => unknown) => () => app.lifecycle.inUse().filter(counts).length
  return [
    ['sockets', 'Open WebSockets', () => app.sockets.peers.size],
    ['agents', 'Running agents', sessions(({ hasAgent }) => hasAgent)],
    ['sessions_running', 'Sessions in a turn', sessions(({ session }) => session.running)],
    ['sessions_waiting', 'Sessions that wait for an answer', sessions(({ session }) => session.status === 'waiting')],
    ['sessions_blocked', 'Sessions whose output cannot be stored', sessions(({ session }) => session.problem)],
    ['events_total', 'Events logged since the start', () => totals.events],
    ['server_errors_total', 'HTTP responses with a 5xx status since the start', () => totals.errors],
    ['refused_total', 'HTTP responses with status 401 or 403 since the start', () => totals.refused],
  ]
}

/** Counting reads every folder, so scrapes share a result for this long. */
const DISK_USE_KEPT_MS = 60_000

/** Made at the first scrape, since most servers never get one. */
async function createRegistry(app: FastifyInstance, readings: Reading[]) {
  const { collectDefaultMetrics, Counter, Gauge, Registry } = await import('prom-client')
  const registry = new Registry()
  collectDefaultMetrics({ register: registry })
  for (const [name, help, read] of readings) {
    const metric = new (name.endsWith('_total') ? Counter : Gauge)({
      name: `holdfast_${name}`,
      help,
      registers: [registry],
      collect() {
        metric.reset()
        metric.inc(read())
      },
    })
  }
  addFleetMetrics(app, Gauge, registry)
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
      const use = await app.storage.diskUse().catch(() => undefined)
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
    const readings = startCounting(app)
    let made: ReturnType<typeof createRegistry> | undefined

    typed(app).get('/metrics', {
      config: { needs: 'metrics' },
      schema: {
        tags: ['Machine'],
        operationId: 'getMetrics',
        summary: "The server's state, for Prometheus",
        produces: ['text/plain'],
        response: responses({ 200: Bytes }),
      },
      async handler(_, reply) {
        const registry = await (made ??= createRegistry(app, readings))
        return reply.type(registry.contentType).send(await registry.metrics())
      },
    })
  },
  { name: 'metrics', dependencies: ['access', 'session-lifecycle', 'sockets'] },
)
