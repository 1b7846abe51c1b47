// What more than one adapter needs in order to speak to its host.
import type { Readable } from 'node:stream'
import type { AgentEvent } from '../../schemas/agent.ts'
import type { AgentHost } from './adapter.ts'

export type Notice = Extract<AgentEvent, { type: 'notice' }>

export const notice = (level: Notice['level'], code: string, text: string): Notice => ({
  type: 'notice',
  level,
  code,
  text,
})

/** A program's output, read only while the host has room. */
export async function* paced(output: Readable, room: AgentHost['room']): AsyncGenerator<Buffer> {
  for await (const chunk of output) {
    await room()
    yield chunk
  }
}
