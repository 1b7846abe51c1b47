import { execFile, execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { chownSync, existsSync, readdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import pg from 'pg'
import { tempFolder } from './folders.js'
import { freePort } from './ports.js'
import { findProgram, needs } from './programs.js'
import { startProxy } from './proxy.js'
import { startServer } from './server.js'
import { until } from './wait.js'

/** Debian keeps the server's programs off the PATH. */
const DEBIAN = '/usr/lib/postgresql'
const BIN = existsSync(DEBIAN)
  ? join(DEBIAN, String(Math.max(...readdirSync(DEBIAN).map(Number))), 'bin')
  : dirname(findProgram('initdb') ?? '/')

/** Options for a test that needs PostgreSQL. */
export const needsPostgres = () => (existsSync(join(BIN, 'initdb')) ? {} : needs('initdb', 'postgresql'))

export const PASSWORD = 'not-for-any-log'

/** PostgreSQL refuses to run as root. */
const idOf = (flag) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }))
const user = process.getuid() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : {}

/** A PostgreSQL of the test's own, on loopback. It keeps its port and its data through restarts. `own` settings come last. */
export async function startPostgres(t, own = []) {
  const folder = tempFolder()
  if (user.uid) chownSync(folder, user.uid, user.gid)
  const [data, passwordFile, port] = [join(folder, 'data'), join(folder, 'password'), await freePort()]
  const options = { ...user, cwd: folder, env: { PATH: process.env.PATH } }
  writeFileSync(passwordFile, PASSWORD, { mode: 0o644 })
  const init = ['-D', data, '-U', 'holdfast', '--pwfile', passwordFile, '-A', 'password', '-E', 'UTF8', '--no-sync']
  await promisify(execFile)(join(BIN, 'initdb'), [...init, '--no-locale'], options)

  let child, exited
  let databases = 0
  const postgres = {
    port,
    /** `through` is the port of a proxy. */
    url: (database = 'postgres', through = port) => `postgres://holdfast:${PASSWORD}@127.0.0.1:${through}/${database}`,
    /** The rows of one statement. */
    async query(sql, values, database) {
      const client = new pg.Client({ connectionString: postgres.url(database), options: '-c search_path=holdfast' })
      await client.on('error', () => {}).connect()
      return (await client.query(sql, values).finally(() => client.end())).rows
    },
    /** Resolves with the name of an empty database. */
    async newDatabase() {
      const name = `fleet${++databases}`
      await postgres.query(`CREATE DATABASE ${name}`)
      return name
    },
    /** Runs one of its programs, such as pg_dump. */
    run: (program, args) => promisify(execFile)(join(BIN, program), args, options),
    async start() {
      const settings = ['listen_addresses=127.0.0.1', 'unix_socket_directories=', 'fsync=off', 'max_connections=300']
      const args = ['-D', data, '-p', String(port), ...[...settings, ...own].flatMap((setting) => ['-c', setting])]
      child = spawn(join(BIN, 'postgres'), args, { ...options, stdio: 'ignore' })
      exited = once(child, 'exit')
      postgres.pid = child.pid
      await until(() => postgres.query('SELECT 1').catch(() => false), 'PostgreSQL to start', 60_000)
    },
    /** Ends all of its processes with no checkpoint, so that the next start is a crash recovery. */
    async kill() {
      child.kill('SIGQUIT')
      await exited
    },
  }
  t?.teardown(() => postgres.kill())
  await postgres.start()
  return postgres
}

/**
 * Servers with these names, once all have joined one new database. Each has `link`, a proxy between it and PostgreSQL:
 * `link.refuse()` cuts it off, `link.hang()` with `link.silence()` does so silently, and `link.restore()` mends it.
 * Options: `postgres` (one that runs already), and those of `startServer`. `add(name, options)` starts one more.
 */
export async function startFleet(t, names, { postgres, ...shared } = {}) {
  postgres ??= await startPostgres(t)
  const database = await postgres.newDatabase()
  const query = (sql, values) => postgres.query(sql, values, database)

  /** With `joins: false`, it does not wait for the server to be a member. */
  async function add(name, { joins = true, ...own } = {}) {
    const link = await startProxy(t, `http://127.0.0.1:${postgres.port}`)
    const flags = { database: postgres.url(database, link.port), machineName: name, ...shared.flags, ...own.flags }
    const options = { ...shared, ...own, flags }
    if (options.args) options.args = [...options.args, '--database', flags.database, '--machine-name', name]
    const server = Object.assign(await startServer(t, options), { name, link })
    const joined = () => query(`SELECT FROM members WHERE name = $1 AND info <> '{}'`, [name]).catch(() => [])
    if (joins) await until(async () => (await joined()).length > 0, `${name} to join`)
    return server
  }

  const members = await Promise.all(names.map((name) => add(name)))
  return { postgres, database, query, members, add }
}
