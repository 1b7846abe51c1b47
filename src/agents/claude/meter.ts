import type {
  SDKAssistantMessage,
  SDKControlGetContextUsageResponse,
  SDKRateLimitInfo,
  SDKResultMessage,
} from '@anthropic-ai/claude-agent-sdk/core'
import type { Usage, UsageLimit } from '../../../schemas/controls.ts'

/** The SDK sends `unifiedWindows` but does not declare it. `utilization` itself comes only with a warning. */
type RateLimitInfo = SDKRateLimitInfo & {
  unifiedWindows?: Record<string, Pick<SDKRateLimitInfo, 'utilization' | 'resetsAt'>>
}

const STATUSES = { allowed: 'allowed', allowed_warning: 'near', rejected: 'reached' } as const

/** The limit that is nearest. A 429 that names no limit is a busy server, and says nothing of the account's. */
export function limitOf(info: RateLimitInfo): UsageLimit | undefined {
  const { status, rateLimitType, unifiedWindows = {}, isUsingOverage } = info
  if (status === 'rejected' && !rateLimitType && !info.resetsAt) return undefined
  const [fullest] = Object.entries(unifiedWindows).sort(([, a], [, b]) => (b.utilization ?? 0) - (a.utilization ?? 0))
  const [window, { utilization, resetsAt }] =
    status === 'allowed' && fullest ? fullest : [rateLimitType, { ...unifiedWindows[rateLimitType ?? ''], ...info }]
  return {
    status: STATUSES[status] ?? 'allowed',
    used: utilization,
    window,
    resetsAt: resetsAt && Math.round(resetsAt * 1000),
    overage: isUsingOverage || undefined,
  }
}

/** Cost and context use. */
export class Meter {
  /** Claude Code's running total at the last report. It outlasts a resume, and is unknown until it has been asked for. */
  spent?: number
  contextTokens?: number
  /** The window that `/context` shows, which can be smaller than the model's. An older Claude Code does not tell. */
  #contextLimit?: number
  model = ''

  count({ message: { model, usage }, parent_tool_use_id }: SDKAssistantMessage) {
    if (parent_tool_use_id || model === '<synthetic>') return
    const cached = (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0)
    this.contextTokens = usage.input_tokens + cached + usage.output_tokens
  }

  report({ total_cost_usd: total, modelUsage }: SDKResultMessage): Usage {
    const costUsd = Math.max(0, total - (this.spent ?? total))
    this.spent = total
    const contextLimit = this.#contextLimit ?? modelUsage[this.model]?.contextWindow
    return { costUsd, contextTokens: this.contextTokens, contextLimit }
  }

  /** Takes the figures that `/context` would show. */
  measured({ totalTokens, rawMaxTokens }: SDKControlGetContextUsageResponse): Usage {
    this.contextTokens = totalTokens
    this.#contextLimit = rawMaxTokens
    return { contextTokens: totalTokens, contextLimit: rawMaxTokens }
  }
}
