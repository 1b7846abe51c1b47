import { spawnSync, type ChildProcessWithoutNullStreams } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { ReadableStream, WritableStream } from 'node:stream/web'
import { setTimeout as sleep } from 'node:timers/promises'
import { stripVTControlCharacters } from 'node:util'
import * as acp from '@agentclientprotocol/sdk'
import spawn from 'cross-spawn'
import which from 'which'
import { MAX_AGENT_LINE_BYTES } from '../../../schemas/limits.ts'
import { version } from '../../version.ts'
import type { AgentHost } from '../adapter.ts'
import { OutputTooLarge, paced } from '../host.ts'
import type { AcpOptions } from './definition.ts'
import { cannotRun, causeOf, Failure, needsLogin, notLoggedIn, notTrusted } from './failures.ts'
import { openCodeEnv } from './opencode.ts'
import { settingsIn } from './trust.ts'

const STDERR_KEPT = 2000
/** Long enough for `npx` to fetch an agent. */
const ANSWER_SECONDS = 120
/** How long it gets to exit after the end of its input, and again after SIGTERM. */
const EXIT_MS = 1000
const REPLAY_QUIET_MS = 100

export interface Launch {
  cwd: string
  env: NodeJS.ProcessEnv
  trusted: boolean
  /** The folder of the session's attachments. */
  attachments?: string
  room: AgentHost['room']
  update(notification: acp.SessionNotification): void
  ask(request: acp.RequestPermissionRequest, signal: AbortSignal): Promise<acp.RequestPermissionResponse>
  elicit(request: acp.CreateElicitationRequest, signal: AbortSignal): Promise<acp.CreateElicitationResponse>
}

/** The program is found before its folder is entered, so that a folder cannot supply it. */
export async function launch(options: AcpOptions, how: Launch) {
  const [name] = options.command
  const path = await which(name, { path: options.variables?.PATH ?? how.env.PATH, nothrow: true })
  if (!path) throw cannotRun(options, `there is no program ${name}`)
  const settings = how.trusted ? undefined : settingsIn(how.cwd, options, how.env)
  if (settings) throw notTrusted(options, settings)
  return new Program(path, options, how)
}

function environmentFor({ passwordVariable, variables, openCode, trust }: AcpOptions, how: Launch) {
  const env = { ...(passwordVariable && { [passwordVariable]: randomUUID() }), ...how.env, ...variables }
  return {
    ...env,
    ...(openCode && openCodeEnv(env, how.attachments)),
    ...trust?.[how.trusted ? 'trusted' : 'untrusted'],
  }
}

/** One agent process, and the connection to it. */
export class Program {
  readonly connection: acp.ClientConnection
  readonly #options: AcpOptions
  readonly #child: ChildProcessWithoutNullStreams
  /** Resolves when it has exited and its output has ended. */
  readonly #gone: Promise<unknown>
  #closing?: Promise<void>
  #spawnError?: Error
  #stderr = ''
  #updates = 0

  constructor(path: string, options: AcpOptions, how: Launch) {
    this.#options = options
    const child = (this.#child = spawn(path, options.command.slice(1), {
      cwd: how.cwd,
      env: environmentFor(options, how),
      // In a group of its own, because the agent is often the child of a wrapper script.
      detached: process.platform !== 'win32',
      windowsHide: true,
    }) as ChildProcessWithoutNullStreams)
    this.#gone = new Promise((resolve) => child.once('close', resolve))
    child.on('error', (error) => (this.#spawnError = error))
    // What it leaves behind could hold its output open.
    child.once('exit', this.#kill)
    process.once('exit', this.#kill)
    child.stdin.on('error', () => {})
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-STDERR_KEPT)
    })

    // A failed write is left unreported, so that its last words are still read.
    const input = new WritableStream<Uint8Array>({ write: (bytes) => void child.stdin.write(bytes) })
    const output = ReadableStream.from(paced(child.stdout, how.room))
    this.connection = acp
      .client({ name: 'holdfast' })
      .onNotification('session/update', ({ params }) => {
        this.#updates++
        how.update(params)
      })
      .onRequest('session/request_permission', ({ params, signal }) => how.ask(params, signal))
      .onRequest('elicitation/create', ({ params, signal }) => how.elicit(params, signal))
      .connect(acp.ndJsonStream(input, output, { maxMessageBytes: MAX_AGENT_LINE_BYTES }))
  }

  get agent() {
    return this.connection.agent
  }

  get connected() {
    return !this.connection.signal.aborted
  }

  /** Holdfast offers no files or terminals: the agent runs on the same machine, and has its own. */
  async initialize() {
    const answer = await this.inTime(
      this.agent.request('initialize', {
        protocolVersion: acp.PROTOCOL_VERSION,
        clientInfo: { name: 'holdfast', title: 'Holdfast', version },
        clientCapabilities: { session: { notices: {}, compaction: {} }, elicitation: { form: {}, url: {} } },
      }),
    )
    if (answer.protocolVersion === acp.PROTOCOL_VERSION) return answer
    throw new Error(`It speaks version ${answer.protocolVersion} of ACP, and Holdfast speaks ${acp.PROTOCOL_VERSION}.`)
  }

  /** Gives up on an agent that neither answers nor sends updates. */
  async inTime<Answer>(request: Promise<Answer>) {
    let seen = this.#updates
    const timer = setInterval(() => {
      const silent = seen === this.#updates
      seen = this.#updates
      if (!silent) return
      const cause = `It did not answer in ${ANSWER_SECONDS} s. Check that its command starts an ACP agent, and that it is logged in.`
      this.connection.close(new Error(cause))
    }, ANSWER_SECONDS * 1000)
    return request.finally(() => clearInterval(timer))
  }

  /** Resolves after the history has been replayed, which some agents do only after they have answered. */
  async load(session: { sessionId: string; cwd: string }) {
    const answer = await this.inTime(this.agent.request('session/load', { ...session, mcpServers: [] }))
    for (let seen = -1; seen !== this.#updates;) {
      seen = this.#updates
      await sleep(REPLAY_QUIET_MS)
    }
    return answer
  }

  close() {
    return (this.#closing ??= this.#close())
  }

  /** Ends it, and says for the user what went wrong. */
  async failure(error: unknown = this.connection.signal.reason): Promise<Failure> {
    const { label } = this.#options
    const hungUp = !this.connected && this.#child.stdout.readableEnded
    await this.close()
    if (error instanceof Failure) return error
    if (error instanceof OutputTooLarge) return new Failure(error.code, error.message)
    if (needsLogin(error)) return notLoggedIn(this.#options, error)
    if (this.#spawnError) return cannotRun(this.#options, this.#spawnError.message)
    const { exitCode, signalCode } = this.#child
    const what = hungUp
      ? `${label} exited (${signalCode ?? `code ${exitCode}`}).`
      : `${label} failed: ${causeOf(error)}`
    const tail = stripVTControlCharacters(this.#stderr).trim()
    return new Failure(hungUp ? 'agent_exited' : 'agent_failed', `${what}\n${tail}`.trim())
  }

  async #close() {
    const waited = () => Promise.race([this.#gone, sleep(EXIT_MS, undefined, { ref: false })])
    this.#child.stdin.end()
    await waited()
    this.#signal('SIGTERM')
    await waited()
    this.#kill()
    this.connection.close()
    for (const stream of [this.#child.stdout, this.#child.stderr]) stream.destroy()
    await waited()
  }

  /** Its id can be another's once it is gone, so nothing is sent after this. */
  #killed = false

  readonly #kill = () => {
    this.#signal('SIGKILL')
    this.#killed = true
    process.off('exit', this.#kill)
  }

  #signal(signal: NodeJS.Signals) {
    const { pid, exitCode } = this.#child
    if (!pid || this.#killed) return
    try {
      if (process.platform !== 'win32') process.kill(-pid, signal)
      else if (exitCode === null) spawnSync('taskkill', ['/T', '/F', '/PID', String(pid)], { windowsHide: true })
    } catch {
      // The whole group has ended.
    }
  }
}
