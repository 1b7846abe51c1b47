// PreToolUse hooks that ask the user wherever a folder that is not trusted might have refused a call.
import type { HookCallback, HookCallbackMatcher, HookJSONOutput } from '@anthropic-ai/claude-agent-sdk/core'

export interface Guard {
  /** As in a hook's settings. Without one, it is for every tool. */
  matcher?: string
  reason: string
}

/** A hook that times out lets the call through, and a paused keeper can be slow to answer. */
const TIMEOUT_SECONDS = 7 * 24 * 3600

const hookOf = (hook: HookCallback, matcher?: string) => ({ matcher, timeout: TIMEOUT_SECONDS, hooks: [hook] })

const ask = ({ reason }: Guard): HookJSONOutput => ({
  hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'ask', permissionDecisionReason: reason },
})

/** A matcher is a list of names, or else a regular expression. */
function covers({ matcher }: Guard, tool: string) {
  if (!matcher || matcher === '*') return true
  if (/^[\w|, -]+$/.test(matcher)) return matcher.split(/[|, ]/).includes(tool)
  try {
    return new RegExp(matcher).test(tool)
  } catch {
    return false
  }
}

/**
 * Claude Code matches the `initial` guards itself, since it also knows the tools' former names. It takes no new hook
 * while it runs, so one more looks at the `current` ones before each call.
 */
export const guardHooks = (initial: Guard[], current: () => Promise<Guard[]>): HookCallbackMatcher[] => [
  ...initial.map((guard) => hookOf(async () => ask(guard), guard.matcher)),
  hookOf(async (input) => {
    const guard = (await current()).find((each) => 'tool_name' in input && covers(each, input.tool_name))
    return guard ? ask(guard) : {}
  }),
]
