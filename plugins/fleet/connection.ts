import { Socket } from 'node:net'
import pg from 'pg'
import { asFleetProblem, isLinkFailure } from './problems.ts'

const POOL_SIZE = 8
const CONNECT_MS = 5000
/** Only for a statement that hangs on a sound link. A cut link is found sooner, by the heartbeat. */
const STATEMENT_MS = 120_000
/**
 * A transaction that a sleeping laptop has left open must not keep its locks. And a plan that was made while a table
 * was small must not go on reading all of it.
 */
const SET_UP = `SET search_path = holdfast; SET idle_in_transaction_session_timeout = '15s';
  SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 5; SET jit = off; SET enable_seqscan = off`

/** Runs one statement, and resolves with its rows. A `bigint` arrives as a number. */
export type Query = <Row = object>(sql: string, values?: unknown[]) => Promise<Row[]>

const names = new Map<string, string>()

/** A statement with a name is planned once for each connection. */
function nameOf(sql: string) {
  if (!names.has(sql)) names.set(sql, `s${names.size}`)
  return names.get(sql)
}

const types = new pg.TypeOverrides()
types.setTypeParser(pg.types.builtins.INT8, Number)

/**
 * The connections to PostgreSQL, from one join until the link is lost. They fail together: closing destroys every
 * socket, so that nothing waits on a link that has gone silent.
 */
export class Connection {
  readonly #url: string
  readonly #config: pg.ClientConfig
  readonly #pool: pg.Pool
  readonly #sockets = new Set<Socket>()
  readonly #onLost: (error: unknown) => void
  /** For heartbeats and notifications, which must not wait behind other statements. */
  #control: pg.Client | undefined

  constructor(url: string, onLost: (error: unknown) => void) {
    this.#url = url
    this.#onLost = onLost
    this.#config = {
      connectionString: url,
      application_name: 'holdfast',
      connectionTimeoutMillis: CONNECT_MS,
      query_timeout: STATEMENT_MS,
      stream: () => this.#newSocket(),
      types,
    }
    this.#pool = new pg.Pool({
      ...this.#config,
      max: POOL_SIZE,
      min: 2,
      // oxlint-disable-next-line typescript/no-misused-promises -- The pool awaits it, though its types do not say so.
      onConnect: (client) => client.on('error', () => {}).query(SET_UP),
    })
    // The pool drops an idle connection that has failed.
    this.#pool.on('error', () => {})
  }

  async open(onNotification: (channel: string, payload: string) => void) {
    const client = (this.#control = new pg.Client({ ...this.#config, query_timeout: CONNECT_MS }))
    client.on('error', this.#onLost).on('notification', ({ channel, payload = '' }) => onNotification(channel, payload))
    await client.connect()
    // A heartbeat that waited for the disk would hold its member's row, and with it the copying.
    await client.query(`${SET_UP}; SET synchronous_commit = off`)
  }

  readonly query: Query = (sql, values) => this.#run(this.#pool, sql, values)

  /** For statements that answer at once. */
  readonly control: Query = (sql, values) => this.#run(this.#control!, sql, values)

  async transaction<Result>(work: (query: Query) => Promise<Result>): Promise<Result> {
    const client = await this.#pool.connect().catch((error: unknown) => this.#fail(error))
    const query: Query = (sql, values) => this.#run(client, sql, values)
    try {
      await query('BEGIN')
      const result = await work(query)
      await query('COMMIT')
      client.release()
      return result
    } catch (error) {
      // Ending the connection rolls back, whatever state it is in.
      client.release(true)
      throw error
    }
  }

  close() {
    this.#pool.end().catch(() => {})
    this.#control?.end().catch(() => {})
    for (const socket of this.#sockets) socket.destroy()
  }

  async #run<Row>(client: pg.Pool | pg.ClientBase, sql: string, values?: unknown[]): Promise<Row[]> {
    const { rows } = await client
      .query({ text: sql, values, name: values && nameOf(sql) })
      .catch((error: unknown) => this.#fail(error))
    return rows
  }

  #fail(error: unknown): never {
    if (!isLinkFailure(error)) throw error
    this.#onLost(error)
    throw asFleetProblem(error, this.#url)
  }

  #newSocket() {
    const socket = new Socket()
    this.#sockets.add(socket)
    return socket.once('close', () => this.#sockets.delete(socket))
  }
}
