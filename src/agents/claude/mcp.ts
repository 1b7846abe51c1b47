import type { McpServerStatus } from '@anthropic-ai/claude-agent-sdk/core'
import { notice } from './notices.ts'
import type { SavedState } from './saved-state.ts'

function causeOf({ status, error, scope }: McpServerStatus) {
  if (status === 'failed') return error ? `It failed to start: ${error}` : 'It failed to start.'
  // An account offers many connectors that its user never set up.
  if (status === 'needs-auth' && scope !== 'claudeai')
    return "Log in to it with /mcp in `claude`, on the server's machine."
  return undefined
}

/** A notice for each MCP server that does not work. It is not repeated, after a restart either, until it has worked. */
export function mcpNotices(servers: McpServerStatus[], saved: SavedState) {
  const failed = new Set(saved.state.failedMcpServers)
  const notices = []
  for (const server of servers) {
    const cause = causeOf(server)
    if (server.status === 'connected') failed.delete(server.name)
    if (!cause || failed.has(server.name)) continue
    failed.add(server.name)
    notices.push(
      notice('warning', 'mcp_failed', `Claude does not have the tools of the MCP server "${server.name}". ${cause}`),
    )
  }
  saved.save({ failedMcpServers: [...failed] })
  return notices
}
