import { setImmediate as nextTick } from 'node:timers/promises'
import type { CanUseTool, OnElicitation, PermissionResult } from '@anthropic-ai/claude-agent-sdk/core'
import type { AgentStart } from '../../../schemas/agent.ts'
import type { AgentHost } from '../adapter.ts'
import { elicitationCard, NOT_ANSWERED } from '../elicitation.ts'
import { OpenCards } from '../open-cards.ts'
import { cardFor, reasonFor } from './cards.ts'
import type { Translator } from './translate.ts'

const STOPPED: PermissionResult = { behavior: 'deny', message: 'The user stopped this.', interrupt: true }

/** Turns Claude Code's permission requests, and its MCP servers' requests for input, into cards. */
export class Approvals extends OpenCards {
  readonly #translator: Translator
  readonly #start: AgentStart

  constructor(emit: AgentHost['emit'], translator: Translator, start: AgentStart) {
    super(emit)
    this.#translator = translator
    this.#start = start
  }

  readonly ask: CanUseTool = async (name, input, request) => {
    // The SDK calls this ahead of the messages that it has queued, the tool call among them.
    await nextTick()
    const reason = await reasonFor(name, input, request, this.#start)
    const card = {
      ...cardFor(name, input, request, this.#start.trusted),
      name,
      reason,
      callId: request.toolUseID,
      parent: this.#translator.calls.get(request.toolUseID)?.parent,
      // Any subagent can outlive the turn. One that does not aborts its request.
      background: request.agentID ? true : undefined,
    }
    return this.show(card, request.signal, STOPPED)
  }

  readonly elicit: OnElicitation = async (request, { signal }) => {
    await nextTick()
    // The request names no call, so it is taken to come from the server's open ones.
    const prefix = `mcp__${request.serverName.replace(/[^\w-]/g, '_')}__`
    const calls = [...this.#translator.calls.values()].filter(({ name }) => name.startsWith(prefix))
    const ofThisTurn = calls.length > 0 && calls.every(({ parent }) => parent === undefined)
    const card = {
      ...elicitationCard(request),
      reason: `The MCP server ${JSON.stringify(request.serverName)} asks this, and gets your answer.`,
      parent: calls.length === 1 ? calls[0]!.parent : undefined,
      background: ofThisTurn ? undefined : true,
    }
    return this.show(card, signal, NOT_ANSWERED)
  }
}
