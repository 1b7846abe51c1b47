import { exited } from '../../lib/notices.ts'
import { MAX_AGENT_LINE_BYTES } from '../../schemas/limits.ts'
import type { Exited } from './adapter.ts'

/** An error that ends the agent, with the event that tells the user why. */
export class AgentFailure extends Error {
  readonly exit: Exited
  readonly code: string

  constructor(exit: Exited) {
    super(exit.text)
    this.exit = exit
    this.code = exit.code
  }
}

export const outputTooLarge = () => new AgentFailure(exited('output_too_large', { limitBytes: MAX_AGENT_LINE_BYTES }))
