// `npm run dev`: the server, restarted on each save, behind Vite, which reloads the app. Flags go to `holdfast serve`.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { createServer } from 'vite'
import { dist, ensureBuilt, root, snapshot, sourceFolders } from './build/state.js'

const COMMAND = join(dist, 'bundle/holdfast.cjs')
const flags = process.argv.slice(2)
const { data = join(root, '.dev-data'), port = '4654' } = parseArgs({
  options: { data: { type: 'string' }, port: { type: 'string' } },
  strict: false,
}).values
// Taken before Vite sets NODE_ENV, which agents would inherit.
const env = { ...process.env }

const modulesStamp = () => snapshot()('modules', [])
let served = modulesStamp()
let server

async function stopServer() {
  if (server?.kill()) await once(server, 'exit')
}

/** Resolves once it serves, or has failed. Agents run on through a restart. */
async function startServer() {
  const args = ['--enable-source-maps', COMMAND, 'serve', ...flags, '--data', data, '--port', port]
  server = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'inherit'] })
  await Promise.race([once(server.stdout.resume(), 'data'), once(server, 'exit')])
}

ensureBuilt()
await startServer()
if (server.exitCode !== null) process.exit(1)
process.on('exit', () => server.kill())
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit())

const app = await createServer({
  configFile: false,
  root: join(root, 'src/web'),
  resolve: { alias: { entities: join(root, 'src/web/text/entities.ts') } },
  appType: 'mpa',
  clearScreen: false,
  server: {
    host: '127.0.0.1',
    port: Number(port) + 1,
    proxy: { '^/(v1/|healthz|docs|openapi|diagram.html)': { target: `http://127.0.0.1:${port}`, ws: true } },
  },
})
await app.listen()
const { code } = JSON.parse(execFileSync(process.execPath, [COMMAND, 'pair', '--json', '--data', data], { env }))
console.log(`Open ${app.resolvedUrls.local[0]}#pair=${code}\nThe data is in ${data}`)

async function reload() {
  // An editor or a formatter saves several files at once.
  await sleep(50)
  if (modulesStamp() === served) return
  served = modulesStamp()
  const [failed] = await once(
    spawn(process.execPath, [join(root, 'scripts/build.js')], { env, stdio: 'inherit' }),
    'exit',
  )
  if (failed) return
  await stopServer()
  await startServer()
  if (server.exitCode === null) console.log('Restarted the server.')
}

let reloads = Promise.resolve()
app.watcher.add(sourceFolders().map((folder) => join(root, folder)))
app.watcher.on('all', () => (reloads = reloads.then(reload).catch(({ message }) => console.error(message))))
