import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createApp } from '#src/app.js'

/** The options of every route of the real app, one for each method. The app never listens. */
export async function registeredRoutes() {
  const home = mkdtempSync(join(tmpdir(), 'holdfast-'))
  const routes = []
  try {
    const app = await createApp({
      data: join(home, 'data'),
      env: { HOME: home, CLAUDE_CONFIG_DIR: join(home, '.claude') },
      prepare: (app) => app.addHook('onRoute', (route) => void routes.push(route)),
    })
    await app.ready()
    await app.close()
  } finally {
    rmSync(home, { recursive: true, force: true })
  }
  return routes.flatMap((route) => [route.method].flat().map((method) => ({ ...route, method })))
}
