// What to show for a permission request, and what each answer tells Claude Code.
import type { CanUseTool, PermissionResult, PermissionUpdate } from '@anthropic-ai/claude-agent-sdk/core'
import type { Answer } from '../adapter.ts'
import type * as cards from '../open-cards.ts'
import { ruleText } from './reasons.ts'

type Input = Record<string, unknown>
type Request = Parameters<CanUseTool>[2]
type Card = Omit<cards.Card<PermissionResult>, 'name'>
type Choice = cards.Choice<PermissionResult>

const allow = (id: string, label: string, updatedInput: Input, updatedPermissions?: PermissionUpdate[]): Choice => ({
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

function always(input: Input, { suggestions = [], suppressAlwaysAllowRule }: Request, trusted: boolean): Choice[] {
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

function question(input: Input): Card {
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

function plan(input: Input): Card {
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

export function cardFor(name: string, input: Input, request: Request, trusted: boolean): Card {
  if (name === 'AskUserQuestion') return question(input)
  if (name === 'ExitPlanMode') return plan(input)
  const choices = [allow('allow', 'Allow', input), ...always(input, request, trusted)]
  const refusal = deny('Deny', 'The user denied this.')
  return { kind: 'tool', input, choices: request.defaultToNo ? [refusal, ...choices] : [...choices, refusal] }
}
