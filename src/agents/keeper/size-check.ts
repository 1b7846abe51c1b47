import type { AgentEvent } from '../../../schemas/agent.ts'
import { MAX_AGENT_LINE_BYTES } from '../../../schemas/limits.ts'
import { OutputTooLarge } from '../host.ts'

/** Makes a function that throws on text too large to serialise, or on a delta that makes its draft so. */
export function sizeCheck() {
  const draftBytes = new Map<string, number>()
  return (event: AgentEvent) => {
    let size = 0
    if (event.type === 'text_delta') {
      size = (event.reset ? 0 : (draftBytes.get(event.id) ?? 0)) + Buffer.byteLength(event.text)
      draftBytes.set(event.id, size)
    } else {
      if (event.type === 'turn_end') draftBytes.clear()
      for (const value of Object.values(event)) if (typeof value === 'string') size = Math.max(size, value.length)
    }
    if (size > MAX_AGENT_LINE_BYTES) throw new OutputTooLarge()
  }
}
