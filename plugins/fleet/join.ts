// Loaded only with `--database`, and with it the driver.
import type { FastifyInstance } from 'fastify'
import { Copier } from './copying/copier.ts'
import { Fleet } from './fleet.ts'
import { Others } from './reading/others.ts'
import { addWriting } from './writing/index.ts'

export async function join(app: FastifyInstance, url: string, data: string, version: string) {
  const fleet = await Fleet.create(app, url, data)
  app.decorate('fleet', fleet)
  fleet.describe(() => ({ version, publicUrl: app.address.publicUrl }))
  const copier = new Copier(app, fleet)
  const others = new Others(app, fleet)
  app.directory.include(others)
  await addWriting(app, fleet, { copier, others })
  app.addHook('onReady', async () => fleet.start())
  // Not before the last commit, which the others should have.
  app.lifecycle.extend({ closed: () => copier.finish().then(() => fleet.close()) })
}
