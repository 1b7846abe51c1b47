// `npm start`: installs, builds and serves, unless this data folder has a server already.
import { execSync } from 'node:child_process'
import { parseArgs } from 'node:util'

/** Asks with the last build. If there is none that works, the folder's lock refuses a second server later. */
async function runningServer() {
  try {
    const { dataFolder } = await import('../dist/src/cli/settings.js')
    const { localServer } = await import('../dist/src/cli/local-server.js')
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
  execSync('npm run -s prepare', { stdio: 'inherit' })
} catch {
  process.exit(1)
}
process.argv.splice(2, 0, 'serve')
await import('../dist/src/cli/main.js')
