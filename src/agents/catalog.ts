import { acpAgents } from './acp/definition.ts'
import type { AgentDefinition } from './adapter.ts'
import { claude } from './claude/definition.ts'
import { demo } from './demo/definition.ts'

export interface CatalogOptions {
  /** The environment that agents get. */
  env: NodeJS.ProcessEnv
  claudePath?: string
  /** ACP agents, each as NAME=COMMAND. */
  agent?: string[]
}

/** The agents that a server offers, in the order in which it offers them. */
export async function catalog({ env, claudePath, agent = [] }: CatalogOptions): Promise<AgentDefinition[]> {
  const first = claude({ path: claudePath }, env)
  return [first, ...(await acpAgents(agent, env, [first.name, demo.name])), demo]
}
