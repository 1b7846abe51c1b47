import { randomUUID } from 'node:crypto'
import { ReadableStream, WritableStream } from 'node:stream/web'
import { setTimeout as sleep } from 'node:timers/promises'
import * as acp from '@agentclientprotocol/sdk'
import which from 'which'
import { existsSync, realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { exited } from '../../../lib/notices.ts'
import { cut, messageOf } from '../../../lib/text.ts'
import { MAX_AGENT_LINE_BYTES } from '../../../schemas/limits.ts'
import type { NoticeValues } from '../../../schemas/notices.ts'
import { version } from '../../version.ts'
import type { AgentHost, Exited } from '../adapter.ts'
import { AgentFailure } from '../failure.ts'
import { AgentProgram } from '../program.ts'
import { fieldsOf, textIn } from '../values.ts'
import type { AcpOptions } from './definition.ts'
import { openCodeEnv } from './opencode.ts'
import type { Setup } from './known.ts'

export const homeOf = (env: NodeJS.ProcessEnv) => env.HOME ?? homedir()

const real = (path: string) => (existsSync(path) ? realpathSync(path) : path)

/** The first settings that the agent would load from this folder or one above it. Those at home are the user's own. */
export function settingsIn(cwd: string, { folderSettings = [] }: Setup, env: NodeJS.ProcessEnv) {
  const home = real(homeOf(env))
  for (let folder = real(cwd); folder !== home; folder = dirname(folder)) {
    const found = folderSettings.map((name) => join(folder, name)).find((path) => existsSync(path))
    if (found || folder === dirname(folder)) return found
  }
  return undefined
}

const MAX_DETAIL = 2000
/** Long enough for `npx` to fetch an agent. */
const ANSWER_SECONDS = 120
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

export const needsLogin = (error: unknown) =>
  error instanceof acp.RequestError && error.code === acp.RequestError.authRequired().code

/** The reason that an agent gave for an error, if any. Agents answer "Internal error", and put it in `data`. */
export function causeOf(error: unknown) {
  const data = error instanceof acp.RequestError ? error.data : undefined
  const detail = textIn(data) ?? textIn(fieldsOf(data).message) ?? textIn(fieldsOf(data).details)
  const said = [messageOf(error).replace(/^Internal error:? ?/, ''), detail].filter(Boolean).join(': ')
  return cut(said, MAX_DETAIL) || undefined
}

const missing = ({ label, install }: AcpOptions) => ({ agent: label, install, option: '--agent' as const })

/** The program is found before its folder is entered, so that a folder cannot supply it. */
export async function launch(options: AcpOptions, how: Launch) {
  const [name] = options.command
  const path = await which(name, { path: options.variables?.PATH ?? how.env.PATH, nothrow: true })
  if (!path) throw new AgentFailure(exited('program_missing', { ...missing(options), program: name }))
  const settings = how.trusted ? undefined : settingsIn(how.cwd, options, how.env)
  if (settings) throw new AgentFailure(exited('folder_not_trusted', { agent: options.label, path: settings }))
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
  readonly #program: AgentProgram
  #closing?: Promise<void>
  #updates = 0

  constructor(path: string, options: AcpOptions, how: Launch) {
    this.#options = options
    const { child, output } = (this.#program = new AgentProgram(path, options.command.slice(1), {
      cwd: how.cwd,
      env: environmentFor(options, how),
      room: how.room,
      missing: missing(options),
      group: true,
    }))
    const input = new WritableStream<Uint8Array>({ write: (bytes) => void child.stdin.write(bytes) })
    this.connection = acp
      .client({ name: 'holdfast' })
      .onNotification('session/update', ({ params }) => {
        this.#updates++
        how.update(params)
      })
      .onRequest('session/request_permission', ({ params, signal }) => how.ask(params, signal))
      .onRequest('elicitation/create', ({ params, signal }) => how.elicit(params, signal))
      .connect(acp.ndJsonStream(input, ReadableStream.from(output), { maxMessageBytes: MAX_AGENT_LINE_BYTES }))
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
    throw this.#failed({ versions: { agent: answer.protocolVersion, holdfast: acp.PROTOCOL_VERSION } })
  }

  /** Gives up on an agent that neither answers nor sends updates. */
  async inTime<Answer>(request: Promise<Answer>) {
    let seen = this.#updates
    const timer = setInterval(() => {
      const silent = seen === this.#updates
      seen = this.#updates
      if (silent) this.connection.close(this.#failed({ silentSeconds: ANSWER_SECONDS }))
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
    return (this.#closing ??= this.#program.endGroup().then(() => this.connection.close()))
  }

  /** Ends it, and says for the user what went wrong. */
  async explain(error: unknown = this.connection.signal.reason): Promise<Exited> {
    const { label: agent, login } = this.#options
    const hungUp = !this.connected && this.#program.child.stdout.readableEnded
    await this.close()
    const { failure, child, stderr } = this.#program
    if (error instanceof AgentFailure) return error.exit
    if (needsLogin(error)) return exited('authentication_failed', { agent, detail: causeOf(error), login })
    if (failure) return failure.exit
    if (!hungUp) return this.#failed({ detail: causeOf(error) }).exit
    const ending = { exitCode: child.exitCode ?? undefined, signal: child.signalCode ?? undefined }
    return exited('agent_exited', { agent, ...ending, detail: stderr })
  }

  #failed(values: NoticeValues<'agent_failed'>) {
    return new AgentFailure(
      exited('agent_failed', { agent: this.#options.label, stderr: this.#program.stderr, ...values }),
    )
  }
}
