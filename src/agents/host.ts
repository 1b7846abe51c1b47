// What more than one adapter needs in order to speak to its host.
import type { Readable } from 'node:stream'
import type { AgentEvent } from '../../schemas/agent.ts'
import { MAX_AGENT_LINE_BYTES } from '../../schemas/limits.ts'
import type { AgentHost } from './adapter.ts'

export type Notice = Extract<AgentEvent, { type: 'notice' }>

export const notice = (level: Notice['level'], code: string, text: string): Notice => ({
  type: 'notice',
  level,
  code,
  text,
})

export class OutputTooLarge extends Error {
  static readonly code = 'output_too_large'
  readonly code = OutputTooLarge.code

  constructor() {
    super(
      `One piece of the agent's output was over the limit of ${MAX_AGENT_LINE_BYTES / 1024 / 1024} MB, so it was left out and the agent was stopped. Send a message to go on.`,
    )
  }
}

/** A program's output, read only while the host has room. It throws before a line grows too long to parse. */
export async function* paced(output: Readable, room: AgentHost['room']): AsyncGenerator<Buffer> {
  let lineBytes = 0
  for await (const chunk of output as AsyncIterable<Buffer>) {
    const end = chunk.indexOf('\n')
    if (lineBytes + (end < 0 ? chunk.length : end) > MAX_AGENT_LINE_BYTES) throw new OutputTooLarge()
    lineBytes = end < 0 ? lineBytes + chunk.length : chunk.length - chunk.lastIndexOf('\n') - 1
    await room()
    yield chunk
  }
}
