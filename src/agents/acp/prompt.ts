import { isUtf8 } from 'node:buffer'
import { readFile, stat } from 'node:fs/promises'
import { basename } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { ContentBlock, PromptCapabilities } from '@agentclientprotocol/sdk'
import { MAX_INLINE_BYTES } from '../../../schemas/limits.ts'
import type { Prompt, Attachment } from '../adapter.ts'
import { briefingBlocks } from '../values.ts'

const MAX_TEXT_BYTES = 256 * 1024
const IMAGE = /^image\/(png|jpeg|gif|webp)$/

/** A message, with each attachment in the richest form that the agent takes. Every agent takes a link. */
export async function blocksOf(
  { text, briefing, attachments = [] }: Prompt,
  takes: PromptCapabilities = {},
  rawFileUris = false,
) {
  let room = MAX_INLINE_BYTES

  async function inline({ path, mime: mimeType }: Attachment, uri: string): Promise<ContentBlock | undefined> {
    const { size } = await stat(path)
    const image = takes.image && IMAGE.test(mimeType)
    if (size > room || !(image || (takes.embeddedContext && size <= MAX_TEXT_BYTES))) return undefined
    room -= size
    const bytes = await readFile(path)
    if (image) return { type: 'image', mimeType, data: bytes.toString('base64') }
    return isUtf8(bytes) ? { type: 'resource', resource: { uri, mimeType, text: bytes.toString() } } : undefined
  }

  // Agents look for a slash command in the first block. A command comes with no briefing.
  const blocks: ContentBlock[] = briefingBlocks(briefing)
  if (text) blocks.push({ type: 'text', text })
  for (const attachment of attachments) {
    const { path, mime, name = basename(path) } = attachment
    const uri = rawFileUris ? `file://${path}` : pathToFileURL(path).href
    // A file that cannot be read goes as a link, so that the message is still delivered.
    const block = await inline(attachment, uri).catch(() => undefined)
    blocks.push(block ?? { type: 'resource_link', uri, name, mimeType: mime })
  }
  return blocks
}
