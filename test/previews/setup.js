import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { MARK } from '#lib/node/processes.js'
import { certificate } from '../hosting/proxies.js'
import { tempFolder } from '../support/folders.js'
import { freePort } from '../support/ports.js'
import { findProgram } from '../support/programs.js'
import { until } from '../support/wait.js'

export const DEV_SERVER = fileURLToPath(new URL('dev-server.js', import.meta.url))

export async function listens(port) {
  const probe = connect(port, '127.0.0.1')
  return once(probe, 'connect')
    .then(Boolean, () => false)
    .finally(() => probe.destroy())
}

/** Runs dev-server.js. With a `session`, it has the mark of that session's keeper, as all that its agent starts has. */
export async function startDevServer(t, { server, session, name = 'dev', port = 0 }) {
  const env = {}
  if (session) {
    const folder = realpathSync(join(server.data, 'keepers'))
    const records = readdirSync(folder).flatMap((file) => (file.endsWith('.json') ? join(folder, file) : []))
    env[MARK] = records.find((record) => readFileSync(record, 'utf8').includes(session.id))
  }
  const child = spawn(process.execPath, [DEV_SERVER, name, port], { env, stdio: ['ignore', 'pipe', 'inherit'] })
  const exited = once(child, 'exit')
  const stop = () => (child.kill(), exited)
  t?.teardown(stop)
  return { port: Number(await once(child.stdout, 'data')), pid: child.pid, stop }
}

export const linkTo = async (server, { id }, body, token) =>
  (await server.request('POST', `/v1/sessions/${id}/previews`, body, token)).body.url

/** The Cookie header that a browser would have after the link. */
export const redeem = async (link) => (await fetch(link)).headers.getSetCookie()[0].split(';')[0]

const shipped = (name) => readFileSync(new URL(`../../deploy/${name}`, import.meta.url), 'utf8')

/** The preview's file in deploy/, filled in. Its certificate is for holdfast.test. Resolves with its port. */
export async function startPreviewProxy(t, program, previewPort, host = 'holdfast.test') {
  const [folder, port, { cert, key }] = [tempFolder(), await freePort(), certificate()]
  const config = join(folder, program === 'nginx' ? 'nginx.conf' : 'Caddyfile')
  const site = shipped(program === 'nginx' ? 'nginx-preview.conf' : 'preview.Caddyfile')
    .replace('127.0.0.1:4654', `127.0.0.1:${previewPort}`)
    .replace('listen 443', `listen 127.0.0.1:${port}`)
    .replace('/etc/ssl/holdfast/fullchain.pem', cert)
    .replace('/etc/ssl/holdfast/privkey.pem', key)
    .replace('preview.example.com {', `https://${host}:${port} {\nbind 127.0.0.1\ntls ${cert} ${key}`)
  const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`)
  const [text, args] = {
    nginx: [
      `daemon off; master_process off; pid nginx.pid; events {} http { ${paths.join(' ')}\n${site} }`,
      ['-p', folder, '-c', config, '-e', 'stderr'],
    ],
    caddy: [`{\nadmin off\nauto_https off\nocsp_stapling off\n}\n${site}`, ['run', '--config', config]],
  }[program]
  writeFileSync(config, text)
  const child = spawn(findProgram(program), args, { env: { HOME: folder }, stdio: 'ignore' })
  t.teardown(() => child.kill('SIGKILL'))
  await until(() => listens(port), `${program} to start`)
  return port
}
