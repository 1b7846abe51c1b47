import { setImmediate as nextTick } from 'node:timers/promises'
import type {
  CanUseTool,
  OnElicitation,
  PermissionResult,
  PermissionRuleValue,
  PermissionUpdate,
} from '@anthropic-ai/claude-agent-sdk/core'
import { stripVTControlCharacters } from 'node:util'
import type { AgentStart } from '../../../schemas/agent.ts'
import type { AgentHost, Answer } from '../adapter.ts'
import { elicitationCard, NOT_ANSWERED } from '../elicitation.ts'
import { OpenCards } from '../open-cards.ts'
import type * as cards from '../open-cards.ts'
import type { Fields } from '../values.ts'
import type { Translator } from './translate.ts'
import { settingsFor, type Folder } from './settings.ts'

// What to show for a permission request, and what each answer tells Claude Code.

/** With what the SDK passes but does not declare. */
type Request = Parameters<CanUseTool>[2] & { decisionReasonType?: string }
type Card = Omit<cards.Card<PermissionResult>, 'name'>
type Choice = cards.Choice<PermissionResult>

const allow = (id: string, label: string, updatedInput: Fields, updatedPermissions?: PermissionUpdate[]): Choice => ({
  id,
  label,
  effect: 'allow_once',
  result: () => ({ behavior: 'allow', updatedInput, updatedPermissions }),
})

const deny = (label: string, reason: string): Choice => ({
  id: 'deny',
  label,
  effect: 'deny',
  result: ({ message }) => ({ behavior: 'deny', message: message ? `${reason} They said: ${message}` : reason }),
})

const SCOPES = {
  userSettings: 'in every folder',
  projectSettings: 'for everyone in this project',
  localSettings: 'in this project',
  session: 'until the agent restarts',
  cliArg: 'until the agent restarts',
}

/** Undefined for an update that "Always" never makes. */
function describe(update: PermissionUpdate) {
  if (update.type === 'addRules' && update.behavior === 'allow') {
    return `${update.rules.map(ruleText).join(', ')} ${SCOPES[update.destination]}`
  }
  if (update.type === 'addDirectories')
    return `access to ${update.directories.join(', ')} ${SCOPES[update.destination]}`
  if (update.type === 'setMode' && update.mode === 'acceptEdits') return 'edits (switch to Accept edits)'
  return undefined
}

function always(input: Fields, { suggestions = [], suppressAlwaysAllowRule }: Request, trusted: boolean): Choice[] {
  const known = suggestions.filter(describe)
  // Beside the rule for one command, Claude Code can suggest accepting every edit. The rule is enough.
  const rules = known.filter(({ type }) => type === 'addRules')
  const grants = (rules.length > 0 ? rules : known).map((update): PermissionUpdate =>
    // An untrusted folder's settings are not read, so a rule saved there would not hold.
    trusted ? update : { ...update, destination: 'session' },
  )
  if (suppressAlwaysAllowRule || grants.length === 0) return []
  const label = `Always allow ${grants.map(describe).join(' and ')}`
  return [{ ...allow('always', label, input, grants), effect: 'allow_always' }]
}

function question(input: Fields): Card {
  const result = ({ answers = {} }: Answer): PermissionResult => {
    const replies = Object.entries(answers).map(([asked, reply]) => [asked, [reply].flat().join(', ')])
    return { behavior: 'allow', updatedInput: { ...input, answers: Object.fromEntries(replies) } }
  }
  return {
    kind: 'question',
    input: { questions: input.questions },
    choices: [
      { id: 'allow', label: 'Answer', effect: 'allow_once', result },
      deny('Skip', 'The user chose not to answer.'),
    ],
  }
}

function plan(input: Fields): Card {
  const approve = (mode: 'default' | 'acceptEdits', label: string) =>
    allow(mode, label, input, [{ type: 'setMode', mode, destination: 'session' }])
  return {
    kind: 'plan',
    input: { plan: input.plan ?? 'Claude wants to leave plan mode, and has written no plan.' },
    choices: [
      approve('default', 'Approve, and ask before edits'),
      approve('acceptEdits', 'Approve, and accept edits'),
      deny('Keep planning', 'The user rejected the plan. Stay in plan mode.'),
    ],
  }
}

function cardFor(name: string, input: Fields, request: Request, trusted: boolean): Card {
  if (name === 'AskUserQuestion') return question(input)
  if (name === 'ExitPlanMode') return plan(input)
  const choices = [allow('allow', 'Allow', input), ...always(input, request, trusted)]
  const refusal = deny('Deny', 'The user denied this.')
  return { kind: 'tool', input, choices: request.defaultToNo ? [refusal, ...choices] : [...choices, refusal] }
}

/** The card itself says as much. */
const NO_REASON = 'This command requires approval'
const EDITS = /^(Write|MultiEdit|NotebookEdit)$/

const ruleText = ({ toolName, ruleContent }: PermissionRuleValue) =>
  ruleContent ? `${toolName}(${ruleContent})` : toolName

/** Whether the literal parts of a rule's pattern all occur in the text, in order. */
function mayMatch(pattern: string, text: string) {
  let at = 0
  return pattern
    .replace(/^(domain:|[.~]?\/+)|[: ]\*$/g, '')
    .split(/\*+\/?/)
    .every((part) => (at = text.indexOf(part, at)) >= 0)
}

/** Claude Code often says only that a rule made it ask, so the rule is looked for in the settings. */
async function askRulesFor(name: string, input: Fields, folder: Folder) {
  const { loaded, restrictions } = await settingsFor(folder)
  const rules = new Set([loaded, restrictions?.settings].flatMap((settings) => settings?.permissions?.ask ?? []))
  const subject = [input.command, input.file_path, input.notebook_path, input.url, input.path].join(' ')
  return [...rules].filter((rule) => {
    const [, tool = rule, pattern = ''] = /^([^(]+)\((.*)\)$/s.exec(rule) ?? []
    const covers = tool.startsWith('mcp__')
      ? `${name}__`.startsWith(tool.endsWith('*') ? tool.slice(0, -1) : `${tool}__`)
      : tool === name || (tool === 'Edit' && EDITS.test(name))
    return covers && mayMatch(pattern, subject)
  })
}

async function ruleReason(name: string, input: Fields, request: Request, folder: Folder) {
  const { matchedAskRule, decisionReasonType: type } = request
  if (matchedAskRule) return `Your settings say to ask for ${ruleText(matchedAskRule)}.`
  if (type !== 'rule' && type !== 'subcommandResults') return undefined
  const rules = await askRulesFor(name, input, folder).catch(() => [])
  if (rules.length > 0) return `Your settings say to ask for ${rules.join(' and ')}.`
  return type === 'rule' ? 'A rule in your settings says to ask for this.' : undefined
}

/** Why Claude Code asks, where that is more than its mode. */
async function reasonFor(name: string, input: Fields, request: Request, folder: Folder) {
  const { decisionReason = '', blockedPath, autoModeUnchecked } = request
  const reasons = [
    decisionReason !== NO_REASON && decisionReason,
    await ruleReason(name, input, request, folder),
    blockedPath && !decisionReason.includes(blockedPath) && `It needs access to ${blockedPath}`,
    autoModeUnchecked && "Auto mode's safety check could not run.",
  ]
  return stripVTControlCharacters(reasons.filter(Boolean).join('\n')) || undefined
}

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
