import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import type { McpServerStatus, Query } from '@anthropic-ai/claude-agent-sdk/core'
import { notice } from '../../../lib/notices.ts'
import type { McpServer } from '../../../schemas/mcp.ts'
import type { AgentHost } from '../adapter.ts'
import type { SavedState } from './saved-state.ts'

const STATUSES = { pending: 'connecting', 'needs-auth': 'needs_login' } as const
const POLL_MS = 500

/** An account offers many connectors that its user never set up. */
const isUnused = ({ status, scope }: McpServerStatus) => status === 'needs-auth' && scope === 'claudeai'

const describe = ({ name, status, error }: McpServerStatus): McpServer => ({
  name,
  status: status === 'pending' || status === 'needs-auth' ? STATUSES[status] : status,
  error,
})

/** Reports the state of Claude Code's MCP servers, which it gives only when it is asked. */
export class McpServers {
  readonly #query: Query
  readonly #emit: AgentHost['emit']
  readonly #saved: SavedState
  readonly #reconnecting = new Set<string>()
  #reported: McpServer[] = []
  #polling = false

  constructor(query: Query, emit: AgentHost['emit'], saved: SavedState) {
    this.#query = query
    this.#emit = emit
    this.#saved = saved
  }

  /** Asks now, and again for as long as any is connecting. Rejects once Claude Code is gone. */
  async refresh(): Promise<void> {
    const servers = (await this.#query.mcpServerStatus()).filter((server) => !isUnused(server))
    this.#report(servers.map(describe))
    this.#warn(servers)
    if (this.#polling || !servers.some(({ status }) => status === 'pending')) return
    this.#polling = true
    await sleep(POLL_MS, undefined, { ref: false })
    this.#polling = false
    return this.refresh()
  }

  /** A failure shows in the server's state. */
  async reconnect(name: string) {
    if (this.#reconnecting.has(name)) return
    this.#reconnecting.add(name)
    this.#report(this.#reported)
    await Promise.allSettled([this.#query.reconnectMcpServer(name)])
    this.#reconnecting.delete(name)
    await this.refresh()
  }

  #report(known: McpServer[]) {
    const servers = known.map((server): McpServer =>
      this.#reconnecting.has(server.name) ? { name: server.name, status: 'connecting' } : server,
    )
    if (!isDeepStrictEqual(servers, this.#reported)) this.#emit({ type: 'mcp_servers', servers })
    this.#reported = servers
  }

  /** Tells of each one that does not work: once, across restarts too, until it has worked again. */
  #warn(servers: McpServerStatus[]) {
    const failed = new Set(this.#saved.state.failedMcpServers)
    for (const { name, status, error } of servers) {
      if (status === 'connected') failed.delete(name)
      if ((status !== 'failed' && status !== 'needs-auth') || failed.has(name)) continue
      failed.add(name)
      this.#emit(notice('mcp_failed', { server: name, status, detail: error }))
    }
    this.#saved.save({ failedMcpServers: [...failed] })
  }
}
