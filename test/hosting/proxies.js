// Runs the configurations in deploy/, changed only where their comments tell a user to.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { tempFolder } from '../support/folders.js'
import { freePort } from '../support/ports.js'
import { findProgram } from '../support/programs.js'
import { until } from '../support/wait.js'

export const NAME = 'holdfast.test'
export const LOGIN = { username: 'user', password: 'secret' }
/** Of that password, at bcrypt's lowest cost. */
const HASH = '$2b$04$DRDQAnhe8wbN70.SbwjAVuWRoctCiRTfOYM1vlqa6s8tUJnAVCVEq'

let made
export function certificate() {
  if (made) return made
  const folder = tempFolder()
  made = { cert: join(folder, 'cert.pem'), key: join(folder, 'key.pem') }
  const kind = 'req -x509 -nodes -days 1 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1'.split(' ')
  const names = ['-subj', `/CN=${NAME}`, '-addext', `subjectAltName=DNS:${NAME}`]
  execFileSync('openssl', [...kind, ...names, '-out', made.cert, '-keyout', made.key], { stdio: 'ignore' })
  return made
}

function shipped(name, edits) {
  let text = readFileSync(new URL(`../../deploy/${name}`, import.meta.url), 'utf8').replace(/^\s*# .*\n/gm, '')
  for (const [from, to] of edits.filter(Boolean)) {
    if (text === (text = text.replaceAll(from, to))) throw new Error(`deploy/${name} has no ${from}`)
  }
  return text
}

function nginx({ folder, port, upstream, path, password, without }) {
  const { cert, key } = certificate()
  const site = shipped('nginx.conf', [
    ['listen 443', `listen 127.0.0.1:${port}`],
    ['holdfast.example.com', NAME],
    ['/etc/ssl/holdfast/fullchain.pem', cert],
    ['/etc/ssl/holdfast/privkey.pem', key],
    ['127.0.0.1:4653', upstream],
    path && ['location / ', `location ${path} `],
    password && ['#', ''],
    password && ['/etc/nginx/holdfast.htpasswd', join(folder, 'logins')],
    without && [without, ''],
  ])
  const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`)
  writeFileSync(join(folder, 'logins'), `${LOGIN.username}:{PLAIN}${LOGIN.password}\n`)
  writeFileSync(
    join(folder, 'nginx.conf'),
    `daemon off; master_process off; pid nginx.pid; events {} http { access_log off; ${paths.join(' ')} ${site} }`,
  )
  return ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr']
}

function caddy({ folder, port, upstream, path, password }) {
  const { cert, key } = certificate()
  const site = shipped('Caddyfile', [
    ['holdfast.example.com {', `https://${NAME}:${port} {\nbind 127.0.0.1\ntls ${cert} ${key}`],
    ['127.0.0.1:4653', upstream],
    path && ['handle * ', `handle ${path}* `],
    password && ['#', ''],
    password && ['HASH', () => HASH],
  ])
  // It must not ask for a certificate, or listen anywhere else.
  writeFileSync(join(folder, 'Caddyfile'), `{\nadmin off\nauto_https off\nocsp_stapling off\n}\n${site}`)
  return ['run', '--config', join(folder, 'Caddyfile')]
}

/** Options: a sub-`path`, a `password`, and for nginx a line to go `without`. Resolves with its URL. */
export async function startShippedProxy(t, program, server, { path = '', ...options } = {}) {
  const [folder, port] = [tempFolder(), await freePort()]
  const args = { nginx, caddy }[program]({ folder, port, upstream: new URL(server.url).host, path, ...options })
  const child = spawn(findProgram(program), args, { env: { HOME: folder }, stdio: ['ignore', 'ignore', 'pipe'] })
  let output = ''
  child.stderr.on('data', (chunk) => (output += chunk))
  t.teardown(() => child.kill('SIGKILL'))
  await until(async () => {
    if (child.exitCode !== null) throw new Error(`${program} ended:\n${output}`)
    const probe = connect(port, '127.0.0.1')
    return once(probe, 'connect')
      .then(Boolean, () => false)
      .finally(() => probe.destroy())
  })
  return `https://${NAME}:${port}${path}`
}
