import type { ContentBlock } from '@agentclientprotocol/sdk'
import type { Files } from '../../../schemas/agent.ts'

/** What a block holds for a reader. A link is shown by its address, and binary content is in `filesOf`. */
export function textOf(block: ContentBlock) {
  if (block.type === 'text') return block.text
  if (block.type === 'resource_link') return block.uri
  return block.type === 'resource' && 'text' in block.resource ? block.resource.text : ''
}

export function filesOf(block: ContentBlock): NonNullable<Files> {
  if (block.type === 'image' || block.type === 'audio') return [{ mime: block.mimeType, base64: block.data }]
  if (block.type !== 'resource' || !('blob' in block.resource)) return []
  return [{ mime: block.resource.mimeType ?? 'application/octet-stream', base64: block.resource.blob }]
}
