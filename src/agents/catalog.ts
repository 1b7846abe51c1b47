import type { AgentDefinition } from './adapter.ts'
import { demo } from './demo/definition.ts'

export interface CatalogOptions {
  /** The environment that agents get. */
  env: NodeJS.ProcessEnv
  claudePath?: string
}

/** The agents that a server offers, in the order in which it offers them. */
export async function catalog(_options: CatalogOptions): Promise<AgentDefinition[]> {
  return [demo]
}
