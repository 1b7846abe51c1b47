// `npm start`: installs and builds what is stale, and serves, unless this data folder has a server already.
import { parseArgs } from 'node:util'
import { ensureBuilt } from './build/state.js'

/** Asks with the last build. If there is none that works, the folder's lock refuses a second server later. */
async function runningServer() {
  try {
    const { dataFolder } = await import('#src/cli/settings.js')
    const { localServer } = await import('#src/cli/local-server.js')
    const data = dataFolder(parseArgs({ options: { data: { type: 'string' } }, strict: false }).values)
    const server = localServer(data)
    // Its process id may have been given out again.
    if (server) await fetch(`${server.url}/healthz`, { method: 'HEAD', signal: AbortSignal.timeout(5000) })
    return server
  } catch {
    return undefined
  }
}

const running = await runningServer()
if (running) {
  console.error(
    `Holdfast is already running at ${running.url}, as process ${running.pid}. To restart it, stop it first.`,
  )
  process.exit(1)
}

try {
  await import('./install.js')
  ensureBuilt()
} catch {
  process.exit(1)
}
process.argv.splice(2, 0, 'serve')
await import('#bundle/holdfast.cjs')
