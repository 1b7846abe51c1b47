// Three members on one PostgreSQL. Each owns some of the sessions, and has devices that follow all of them.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { startPostgres } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'
import { until } from '../support/wait.js'
import { FLEET_FAULTS } from './fleet-faults.js'
import { World } from './world.js'

const NAMES = ['one', 'two', 'three']

/** Notes each command whose row was its ack, and when it stopped waiting. No client is told either. */
const NOTE_DEFERRED = `
  CREATE TABLE deferred (session text, id text, at float8);
  CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO holdfast.deferred VALUES (OLD.session, convert_from(OLD.id, 'UTF8'), extract(epoch FROM clock_timestamp()) * 1000);
    RETURN NULL; END $$;
  CREATE TRIGGER note AFTER UPDATE OF command OR DELETE ON commands
    FOR EACH ROW WHEN (OLD.acked AND OLD.command IS NOT NULL) EXECUTE FUNCTION note()`

export class FleetWorld extends World {
  faults = FLEET_FAULTS
  maxPauseMs = 900
  timeouts = { connect: 4000, silence: 6000, reply: 4000 }
  /** The long ones that are over. */
  absences = []
  /** What a device has shown of a session whose machine it knew to be away. */
  #shownWhileAway = new Map()

  async startServers(start) {
    const postgres = (this.postgres = await startPostgres(this.lifetime))
    const starting = NAMES.map(async (name) => {
      const link = await startProxy(this.lifetime, `http://127.0.0.1:${postgres.port}`)
      const flags = { database: postgres.url('postgres', link.port), machineName: name, maxAgents: 2 }
      return Object.assign(await start(flags), { name, link })
    })
    const servers = await Promise.all(starting)
    await until(() => postgres.query('SELECT FROM commands').catch(() => {}), 'the tables')
    await postgres.query(NOTE_DEFERRED)
    return servers
  }

  observe() {
    super.observe()
    for (const { id, view } of this.devices.flatMap(({ chats }) => chats)) {
      if (!view.session?.away) continue
      const shown = this.#shownWhileAway.get(id) ?? {}
      shown.card ||= view.approvals.some(({ answerable }) => answerable)
      shown.work ||= view.live && (view.running || view.session.status !== 'idle' || view.drafts.length > 0)
      this.#shownWhileAway.set(id, shown)
    }
  }

  calm() {
    for (const { link } of this.servers) link.restore()
    return super.calm()
  }

  async evidenceOf(session) {
    const { id } = session
    const copies = this.servers.map(async (server) => ({
      member: server.name,
      ...(await this.readThrough(server, id).catch((error) => ({ failure: error.message }))),
    }))
    return {
      ...(await super.evidenceOf(session)),
      copies: await Promise.all(copies),
      deferred: await this.postgres.query('SELECT id, max(at) AS at FROM deferred WHERE session = $1 GROUP BY id', [
        id,
      ]),
      absences: this.absences.filter(({ server }) => server === this.ownerOf(id)).map(({ from, to }) => ({ from, to })),
      shownWhileAway: this.#shownWhileAway.get(id) ?? {},
    }
  }

  async remains() {
    const ids = this.sessions.map(({ id }) => id)
    const rows = await this.postgres.query(
      `SELECT 'a copy' AS what, id FROM sessions WHERE id IS NULL OR id <> ALL($1)
       UNION SELECT 'a command', session FROM commands WHERE command IS NOT NULL AND session <> ALL($1)`,
      [ids],
    )
    const indexed = this.servers.flatMap(({ name, disk, data }) => {
      const folder = disk.outside(join(data, 'search'))
      const files = existsSync(folder) ? readdirSync(folder) : []
      const index = Buffer.concat(files.map((file) => readFileSync(join(folder, file))))
      return this.deleted.filter(({ word }) => index.includes(word)).map(({ word }) => `"${word}" in ${name}'s index`)
    })
    return [...(await super.remains()), ...rows.map(({ what, id }) => `${what} in PostgreSQL: ${id}`), ...indexed]
  }
}
