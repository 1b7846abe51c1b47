import type { UUID } from 'node:crypto'
import { readFile, stat } from 'node:fs/promises'
import type { SDKUserMessage } from '@anthropic-ai/claude-agent-sdk/core'
import { MAX_INLINE_BYTES } from '../../../schemas/limits.ts'
import type { Prompt, Attachment } from '../adapter.ts'
import { briefingBlocks } from '../values.ts'

type Block = Exclude<SDKUserMessage['message']['content'], string>[number]

const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'] as const

const PDF = 'application/pdf'

const whereItIs = ({ path, mime, name }: Attachment): Block => ({
  type: 'text',
  text: `The user attached ${name ? JSON.stringify(name) : 'a file'} (${mime}). It is at ${path}`,
})

export async function userMessage({ text, briefing, attachments = [] }: Prompt, uuid: UUID): Promise<SDKUserMessage> {
  let room = MAX_INLINE_BYTES

  async function inline({ path, mime, name }: Attachment): Promise<Block | undefined> {
    const media_type = IMAGE_TYPES.find((type) => type === mime)
    const { size } = await stat(path)
    if (size > room || !(media_type || mime === PDF || /\.pdf$/i.test(path))) return undefined
    const bytes = await readFile(path)
    // The API refuses the whole request for a document that is no PDF.
    if (!media_type && bytes.toString('latin1', 0, 5) !== '%PDF-') return undefined
    room -= size
    const data = bytes.toString('base64')
    if (media_type) return { type: 'image', source: { type: 'base64', media_type, data } }
    return { type: 'document', title: name, source: { type: 'base64', media_type: PDF, data } }
  }

  const blocks: Block[] = briefingBlocks(briefing)
  for (const attachment of attachments) {
    // A file that cannot be read goes by its path alone, so that the message is still delivered.
    const content = await inline(attachment).catch(() => undefined)
    blocks.push(...(content ? [content] : []), whereItIs(attachment))
  }
  // Claude Code looks for a slash command in the last block.
  if (text) blocks.push({ type: 'text', text })
  const content = attachments.length > 0 || briefing ? blocks : text
  return { type: 'user', uuid, parent_tool_use_id: null, message: { role: 'user', content } }
}
