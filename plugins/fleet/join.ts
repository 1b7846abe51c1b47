// Loaded only with `--database`, and with it the driver.
import type { FastifyInstance } from 'fastify'
import { Fleet } from './fleet.ts'

export async function join(app: FastifyInstance, url: string, data: string, version: string) {
  const fleet = await Fleet.create(app, url, data)
  app.decorate('fleet', fleet)
  fleet.describe(() => ({ version, publicUrl: app.address.publicUrl }))
  app.addHook('onReady', async () => fleet.start())
  // Not before the last commit, which the others should have.
  app.lifecycle.extend({ closed: () => fleet.close() })
}
