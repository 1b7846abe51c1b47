import { randomBytes } from 'node:crypto'
import type * as acp from '@agentclientprotocol/sdk'
import pLimit from 'p-limit'
import type { AgentCapabilities } from '@agentclientprotocol/sdk'
import { notice } from '../../../lib/notices.ts'
import type { AgentCommand, AgentStart } from '../../../schemas/agent.ts'
import type { AgentHost, Notice, Prompt } from '../adapter.ts'
import { attachmentsIn, copyAttachments } from '../attachments.ts'
import { NOT_ANSWERED } from '../elicitation.ts'
import { fieldsOf, textIn } from '../values.ts'
import { Approvals, CANCELLED } from './approvals.ts'
import { Configurer } from './configurer.ts'
import type { AcpOptions } from './definition.ts'
import { causeOf, needsLogin, type Program } from './program.ts'
import { blocksOf } from './prompt.ts'
import { Settings, type Opened } from './settings.ts'
import { Translator } from './translate.ts'
import { Turns } from './turns.ts'

interface Session {
  sessionId: string
  opened: Opened
  /** Says that the earlier conversation is not in it. */
  forgot?: Notice
}

/** Continues the agent's conversation if there is one and it can, or else begins one. */
async function openSession(
  program: Program,
  { cwd, resume, forkOf }: AgentStart,
  can: AgentCapabilities,
  agent: string,
): Promise<Session> {
  async function begin(forgot?: Notice): Promise<Session> {
    const opened = await program.inTime(program.agent.request('session/new', { cwd, mcpServers: [] }))
    return { sessionId: opened.sessionId, opened, forgot }
  }

  if (forkOf) return begin(notice('resume_unsupported', { agent, action: 'fork' }))
  if (!resume) return begin()
  if (!can.sessionCapabilities?.resume && !can.loadSession) {
    return begin(notice('resume_unsupported', { agent, action: 'resume' }))
  }
  const session = { sessionId: resume, cwd, mcpServers: [] }
  try {
    const opened = can.sessionCapabilities?.resume
      ? await program.inTime(program.agent.request('session/resume', session))
      : await program.load(session)
    return { sessionId: resume, opened: opened ?? {} }
  } catch (error) {
    if (!program.connected || needsLogin(error)) throw error
    return begin(notice('resume_failed', { agent, agentSessionId: resume, detail: causeOf(error) }))
  }
}

/** Outside a turn, nothing else tells that a block of text has ended. */
const STRAY_TEXT_MS = 500

/** One ACP session: what the agent says becomes events, and commands become its requests. */
export class Conversation {
  readonly #start: AgentStart
  readonly #options: AcpOptions
  readonly #emit: AgentHost['emit']
  readonly #settings: Settings
  readonly #configurer: Configurer
  readonly #translator: Translator
  readonly #approvals: Approvals
  #live?: { program: Program; sessionId: string; turns: Turns; takes?: acp.PromptCapabilities }
  /** A prompt has been sent. Before that, the agent's updates only replay history, which the log already has. */
  #prompted = false
  readonly #unsent = new Set<string>()
  /** A prompt waits for the change of mode before it. Answers and Stop wait for nothing. */
  readonly #inOrder = pLimit(1)
  /** The session's cost at the last report. Unknown after a resume, so the first report then only sets it. */
  #spent?: number
  #strayText?: NodeJS.Timeout

  constructor(start: AgentStart, options: AcpOptions, emit: AgentHost['emit']) {
    this.#start = start
    this.#options = options
    this.#emit = emit
    this.#settings = new Settings(options)
    this.#configurer = new Configurer(this.#settings, options, emit)
    this.#translator = new Translator({ cwd: start.cwd, prefix: randomBytes(8).toString('hex') }, emit)
    this.#approvals = new Approvals(emit, this.#translator, attachmentsIn(start.folder), (text) =>
      this.#live?.turns.remark(text),
    )
  }

  async open(program: Program, needed?: Promise<void>) {
    const { label } = this.#options
    const [settings, emit] = [this.#settings, this.#emit]
    const { agentCapabilities: can = {}, _meta } = await program.initialize()
    // Some agents list a session from the moment that it is opened.
    if (needed) await Promise.race([needed, program.connection.closed])
    const { sessionId, opened, forgot } = await openSession(program, this.#start, can, label)
    if (sessionId !== this.#start.resume) this.#spent = 0
    settings.steer = fieldsOf(_meta?.steering).supported === true
    settings.learn(opened)
    const parts = { label, program, sessionId, emit, translator: this.#translator, approvals: this.#approvals }
    const turns = new Turns({ ...parts, canSteer: settings.steer })
    await program.inTime(this.#configurer.begin(program, sessionId, this.#start))
    this.#live = { program, sessionId, turns, takes: can.promptCapabilities }
    if (forgot) emit(forgot)
    this.#configurer.ready()
    void this.#inOrder(this.#configurer.ask({}))
  }

  update({ sessionId, update }: acp.SessionNotification) {
    if (this.#live && sessionId !== this.#live.sessionId) return
    if (this.#settings.read(update)) return this.#configurer.report()
    if (update.sessionUpdate === 'usage_update') return this.#meter(update)
    if (!this.#prompted && update.sessionUpdate !== 'notice') return
    this.#translator.read(update)
    if (this.#live?.turns.running) return
    clearTimeout(this.#strayText)
    this.#strayText = setTimeout(() => this.#live?.turns.running || this.#translator.endBlock(), STRAY_TEXT_MS)
  }

  async ask(request: acp.RequestPermissionRequest, signal: AbortSignal) {
    const turns = this.#live?.turns
    // Before `ready`, no answer could reach it.
    if (!turns || turns.stopping) return CANCELLED
    return this.#approvals.ask(request, signal, turns.running ? undefined : true)
  }

  async elicit(request: acp.CreateElicitationRequest, signal: AbortSignal) {
    const turns = this.#live?.turns
    if (!turns) {
      const url = textIn(fieldsOf(request).url)
      this.#emit(notice('not_answered', { agent: this.#options.label, detail: request.message, url }))
    }
    if (!turns || turns.stopping) return NOT_ANSWERED
    return this.#approvals.elicit(request, signal, turns.running ? undefined : true)
  }

  handle(command: AgentCommand) {
    const { turns } = this.#live!
    switch (command.type) {
      case 'prompt':
        this.#unsent.add(command.messageId)
        return void this.#inOrder(() => this.#prompt(command))
      case 'configure':
        return void this.#inOrder(this.#configurer.ask(command))
      case 'withdraw':
        return this.#giveBack(command.messageId)
      case 'answer':
        return this.#approvals.answer(command)
      case 'interrupt':
        this.returnAll()
        return turns.interrupt()
      case 'stop_task':
      case 'reconnect_mcp':
        // ACP has no background tasks, and does not report on MCP servers.
        return
      default:
        command satisfies never
    }
  }

  returnAll() {
    for (const messageId of this.#unsent) this.#giveBack(messageId)
  }

  #giveBack(messageId: string) {
    if (this.#unsent.delete(messageId)) this.#emit({ type: 'returned', messageId })
  }

  async #prompt(command: Prompt) {
    const { turns, sessionId, takes, program } = this.#live!
    const copied = await copyAttachments(command, this.#start.folder, this.#emit)
    const prompt = await blocksOf(copied, takes, this.#options.rawFileUris)
    if (!program.connected || !this.#unsent.delete(command.messageId)) return
    // Not earlier: agents cannot resume a session that has had no prompt.
    if (!this.#prompted) this.#emit({ type: 'identified', agentSessionId: sessionId })
    this.#prompted = true
    turns.send(prompt, command.messageId)
  }

  #meter({ used, size, cost }: acp.UsageUpdate) {
    const total = cost?.currency === 'USD' ? cost.amount : undefined
    const costUsd = total === undefined || this.#spent === undefined ? undefined : Math.max(0, total - this.#spent)
    this.#spent = total ?? this.#spent
    this.#emit({ type: 'usage', costUsd, contextTokens: Math.round(used), contextLimit: Math.round(size) })
  }
}
