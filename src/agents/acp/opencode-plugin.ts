// A plugin that OpenCode loads into its own process, to make it ask before it acts. Only there can the user's settings be
// seen whole and have rules put before them: the last rule that matches wins, so a rule set from outside beats a denial.
// OpenCode calls every export of this file as a plugin.
import { join } from 'node:path'
import { ASK_ALWAYS } from './opencode.ts'

type Action = 'allow' | 'ask' | 'deny'
/** By tool, in order. A tool's rule can be split by the pattern of its input. */
type Rules = Record<string, Action | Record<string, Action>>

interface Config {
  permission?: Rules
  mcp?: Record<string, unknown>
  agent?: Record<string, { permission?: Rules } | undefined>
}

/** As much as is used here of what OpenCode gives a plugin. */
interface Host {
  directory: string
  serverUrl: URL
  client: { session: { get(request: { path: { id: string } }): Promise<{ data?: { parentID?: string } }> } }
}

interface BusEvent {
  type: string
  properties: { id: string; sessionID: string }
}

const ACTING = ['bash', 'edit', 'webfetch', 'websearch']
const HARMLESS =
  /^(read|glob|grep|list|lsp|skill|task|todo(read|write)|question|plan_(enter|exit)|external_directory|doom_loop)$/

/** `NAME *` matches NAME too, and does not take the place of the user's own rule for NAME. */
const rulesFor = (tools: string[], rule: Rules[string]): Rules =>
  Object.fromEntries(tools.map((tool) => [`${tool} *`, rule]))

const askInstead = (action: Action) => (action === 'allow' ? 'ask' : action)

/** Turns `allow` into `ask` for tools that act. A blanket `allow` is dropped instead, so that reading never asks. */
function withoutAllowRules(rules: Rules = {}): Rules {
  const kept = Object.entries(rules).filter(([tool, rule]) => tool !== '*' || rule !== 'allow')
  return Object.fromEntries(
    kept.map(([tool, rule]) => {
      if (HARMLESS.test(tool)) return [tool, rule]
      if (typeof rule === 'string') return [tool, askInstead(rule)]
      return [tool, Object.fromEntries(Object.entries(rule).map(([pattern, action]) => [pattern, askInstead(action)]))]
    }),
  )
}

function askFirst(config: Config, attachments?: string) {
  const { [ASK_ALWAYS]: fallback, ...own } = config.permission ?? {}
  // With no fallback, the user has set OPENCODE_PERMISSION, which is how they keep their `allow` rules.
  const adapt = (rules?: Rules) => (fallback ? withoutAllowRules(rules) : rules)
  const mcpTools = Object.keys(config.mcp ?? {}).map((server) => `${server.replace(/[^\w-]/g, '_')}_*`)
  config.permission = {
    ...rulesFor([...ACTING, ...mcpTools], 'ask'),
    ...(attachments && rulesFor(['external_directory'], { [join(attachments, '*')]: 'allow' })),
    ...adapt(own),
  }
  // OpenCode's own denials for these agents come before the rules above, so they have to be repeated.
  const denied: Partial<Record<string, string[]>> = { plan: ['edit'], explore: ['edit', ...mcpTools] }
  const agents = (config.agent ??= {})
  for (const name of new Set([...Object.keys(denied), ...Object.keys(agents)])) {
    const permission = { ...rulesFor(denied[name] ?? [], 'deny'), ...adapt(agents[name]?.permission) }
    agents[name] = { ...agents[name], permission }
  }
}

/** OpenCode does not pass a subagent's requests on over ACP, so the subagent would wait for ever. */
async function refuseForSubagent(host: Host, { type, properties }: BusEvent) {
  if (type !== 'permission.asked') return
  const { id, sessionID } = properties
  const session = await host.client.session.get({ path: { id: sessionID } })
  if (!session.data?.parentID) return
  const { OPENCODE_SERVER_USERNAME: user = 'opencode', OPENCODE_SERVER_PASSWORD: password = '' } = process.env
  const message =
    'A subagent cannot ask the user for permission here. Report this step, so that the main agent can do it.'
  await fetch(new URL(`/permission/${id}/reply?directory=${encodeURIComponent(host.directory)}`, host.serverUrl), {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      authorization: `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`,
    },
    body: JSON.stringify({ reply: 'reject', message }),
  })
}

export default async (host: Host, { attachments }: { attachments?: string } = {}) => ({
  config: async (config: Config) => askFirst(config, attachments),
  event: ({ event }: { event: BusEvent }) => refuseForSubagent(host, event),
})
