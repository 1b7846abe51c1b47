import type { UUID } from 'node:crypto'
import { readFile, stat } from 'node:fs/promises'
import type { SDKUserMessage } from '@anthropic-ai/claude-agent-sdk/core'
import { MAX_INLINE_BYTES } from '../../../schemas/limits.ts'
import type { Prompt, Attachment } from '../adapter.ts'

type Block = Exclude<SDKUserMessage['message']['content'], string>[number]

const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'] as const

const byPath = ({ path, mime, name }: Attachment): Block => ({
  type: 'text',
  text: `The user attached ${name ? JSON.stringify(name) : 'a file'} (${mime}). It is at ${path}`,
})

export async function userMessage({ text, attachments = [] }: Prompt, uuid: UUID): Promise<SDKUserMessage> {
  let room = MAX_INLINE_BYTES

  async function asImage({ path, mime }: Attachment): Promise<Block | undefined> {
    const media_type = IMAGE_TYPES.find((type) => type === mime)
    const { size } = await stat(path)
    if (!media_type || size > room) return undefined
    room -= size
    return { type: 'image', source: { type: 'base64', media_type, data: await readFile(path, 'base64') } }
  }

  const blocks: Block[] = []
  for (const attachment of attachments) {
    // An image that cannot be read goes by its path, so that the message is still delivered.
    blocks.push((await asImage(attachment).catch(() => undefined)) ?? byPath(attachment))
  }
  // Claude Code looks for a slash command in the last block.
  if (text) blocks.push({ type: 'text', text })
  const content = attachments.length > 0 ? blocks : text
  return { type: 'user', uuid, parent_tool_use_id: null, message: { role: 'user', content } }
}
