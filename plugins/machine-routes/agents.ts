import type { FastifyInstance } from 'fastify'
import { MachineQuery } from '../../schemas/fleet.ts'
import { AgentParams, AgentStatus } from '../../schemas/http.ts'
import { shareJob } from '../../lib/queues.ts'
import { Refusal } from '../../lib/refusal.ts'
import { responses, typed } from '../requests/index.ts'

export interface CheckedAgent {
  name: string
  check?: () => Promise<{ works: boolean; text: string; problem?: AgentStatus['problem'] }>
}

/** A check starts the agent's program, so its verdict is kept. A bad one is about to be put right by the user. */
const KEPT_MS = { ready: 5 * 60_000, notReady: 2000 }

export function addAgentRoutes(app: FastifyInstance, agents: CheckedAgent[]) {
  const checking = new Map<string, Promise<AgentStatus>>()
  const known = new Map<string, { status: AgentStatus; until: number }>()
  app.addHook('onClose', async () => {
    await Promise.allSettled(checking.values())
  })

  async function statusOf({ name, check }: CheckedAgent) {
    const { works = true, problem = 'broken', text } = (await check?.()) ?? {}
    const status: AgentStatus = works ? { ready: true } : { ready: false, problem, message: text }
    known.set(name, { status, until: Date.now() + KEPT_MS[works ? 'ready' : 'notReady'] })
    return status
  }

  typed(app).get('/v1/agents/:name/status', {
    schema: {
      tags: ['Machine'],
      operationId: 'getAgentStatus',
      summary: 'Whether an agent is installed and, for Claude Code, logged in. It calls no model',
      params: AgentParams,
      querystring: MachineQuery,
      response: responses({ 200: AgentStatus }),
    },
    async handler({ params: { name } }) {
      const agent = agents.find((each) => each.name === name)
      if (!agent) throw new Refusal(404, 'unknown_agent', `This server has no agent "${name}".`)
      const last = known.get(name)
      return last && last.until > Date.now() ? last.status : shareJob(checking, name, () => statusOf(agent))
    },
  })
}
