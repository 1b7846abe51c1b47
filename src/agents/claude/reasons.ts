// Why Claude Code asks for permission, where that is more than its mode.
import { stripVTControlCharacters } from 'node:util'
import type { CanUseTool, PermissionRuleValue } from '@anthropic-ai/claude-agent-sdk/core'
import { settingsFor } from './settings.ts'

type Input = Record<string, unknown>
/** With what the SDK passes but does not declare. */
type Request = Parameters<CanUseTool>[2] & { decisionReasonType?: string }
type Folder = Parameters<typeof settingsFor>[0]

/** The card itself says as much. */
const NO_REASON = 'This command requires approval'
const EDITS = /^(Write|MultiEdit|NotebookEdit)$/

export const ruleText = ({ toolName, ruleContent }: PermissionRuleValue) =>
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
async function askRulesFor(name: string, input: Input, folder: Folder) {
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

async function ruleReason(name: string, input: Input, request: Request, folder: Folder) {
  const { matchedAskRule, decisionReasonType: type } = request
  if (matchedAskRule) return `Your settings say to ask for ${ruleText(matchedAskRule)}.`
  if (type !== 'rule' && type !== 'subcommandResults') return undefined
  const rules = await askRulesFor(name, input, folder).catch(() => [])
  if (rules.length > 0) return `Your settings say to ask for ${rules.join(' and ')}.`
  return type === 'rule' ? 'A rule in your settings says to ask for this.' : undefined
}

export async function reasonFor(name: string, input: Input, request: Request, folder: Folder) {
  const { decisionReason = '', blockedPath, autoModeUnchecked } = request
  const reasons = [
    decisionReason !== NO_REASON && decisionReason,
    await ruleReason(name, input, request, folder),
    blockedPath && !decisionReason.includes(blockedPath) && `It needs access to ${blockedPath}`,
    autoModeUnchecked && "Auto mode's safety check could not run.",
  ]
  return stripVTControlCharacters(reasons.filter(Boolean).join('\n')) || undefined
}
