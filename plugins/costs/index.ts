// Notes when each session's cost grew, so that cost can be summed by day and repository.
import fp from 'fastify-plugin'
import { CostQuery, Costs } from '../../schemas/costs.ts'
import { responses, typed } from '../requests/index.ts'
import { addCost, slotOf, type Ledger } from './ledger.ts'

export default fp(
  async (app) => {
    const ledgers = app.storage.keyValues<Ledger>('costs')
    /** The sessions whose turns without a cost are noted for this slot. Their next turns need no write. */
    let noted = { slot: 0, ids: new Set<string>() }

    app.lifecycle.on('changed', ({ session, previous, events }) => {
      const now = Date.now()
      const total = session.usage?.costUsd
      const spent = (total ?? 0) - (previous?.usage?.costUsd ?? 0)
      if (spent <= 0) {
        // A turn with `at` was not run here.
        if (total !== undefined || !events.some(({ type, at }) => type === 'turn_end' && at === undefined)) return
        if (noted.slot !== slotOf(now)) noted = { slot: slotOf(now), ids: new Set() }
        if (noted.ids.has(session.id)) return
        noted.ids.add(session.id)
      }
      ledgers
        .update(session.id, (ledger) => addCost(ledger, session, now, spent > 0 ? spent : undefined))
        .catch((error: unknown) => app.log.error(error, "A turn's cost could not be noted"))
    })
    app.storage.eraser.include((_, id) => ledgers.delete(id))

    typed(app).get('/v1/costs', {
      config: { needs: 'read' },
      schema: {
        tags: ['Machine'],
        operationId: 'getCosts',
        summary: "What this machine's sessions have cost, by day and repository",
        querystring: CostQuery,
        response: responses({ 200: Costs }),
      },
      handler: async ({ query }) => (await import('./report.ts')).report(ledgers, query),
    })
  },
  { name: 'costs', dependencies: ['access', 'session-lifecycle'] },
)
