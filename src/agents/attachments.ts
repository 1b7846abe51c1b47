// A stored attachment is named by its hash and must never change, so an agent gets a copy under the file's own name.
import { constants, existsSync, mkdirSync } from 'node:fs'
import { copyFile, mkdir, mkdtemp, rm } from 'node:fs/promises'
import { extname, join } from 'node:path'
import { notice } from '../../lib/notices.ts'
import type { AgentHost, Attachment, Prompt } from './adapter.ts'

const MAX_NAME_BYTES = 200
const MAX_EXTENSION_BYTES = 20
/** For a file that came with no name. Agents tell what a file is by its extension. */
const NAMED_BY_TYPE = /^(?:image\/(png|jpeg|gif|webp)|application\/(pdf|json|zip))$/

/** The part of the session's folder that holds the copies. It is all that an agent is allowed to read there. */
export const attachmentsIn = (folder: string) => join(folder, 'attachments')

/** The folders to grant Claude Code at its start. It ignores one that does not exist, so it is made now. */
export function grantedFolders(folder: string) {
  try {
    mkdirSync(attachmentsIn(folder), { recursive: true, mode: 0o700 })
    return [attachmentsIn(folder)]
  } catch {
    return []
  }
}

/** One path segment that every file system accepts, as close to the given name as it can be. */
function fileName({ name = '', mime }: Attachment) {
  const safe = name
    .toWellFormed()
    .replace(/^.*[/\\]/s, '')
    .replace(/[\p{Cc}\p{Bidi_Control}<>:"|?*]/gu, '_')
    .replace(/^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i, '_$&')
    .replace(/[. ]+$/, '')
  if (!safe) return ['attachment', ...(NAMED_BY_TYPE.exec(mime)?.slice(1) ?? [])].filter(Boolean).join('.')
  const extension = Buffer.byteLength(extname(safe)) <= MAX_EXTENSION_BYTES ? extname(safe) : ''
  const stem = safe.slice(0, safe.length - extension.length)
  const { read } = new TextEncoder().encodeInto(stem, new Uint8Array(MAX_NAME_BYTES))
  return stem.slice(0, read) + extension
}

/** Each copy has a folder of its own, because names repeat. */
async function copyInto(parent: string, attachment: Attachment) {
  await mkdir(parent, { recursive: true, mode: 0o700 })
  const folder = await mkdtemp(join(parent, 'file-'))
  const path = join(folder, fileName(attachment))
  try {
    await copyFile(attachment.path, path, constants.COPYFILE_FICLONE)
    return path
  } catch (error) {
    await rm(folder, { recursive: true, force: true })
    throw error
  }
}

/** The prompt with its attachments copied. Both the user and the agent are told of one whose file is gone. */
export async function copyAttachments(prompt: Prompt, folder: string, emit: AgentHost['emit']): Promise<Prompt> {
  const attachments: Attachment[] = []
  const paragraphs = [prompt.text]
  for (const attachment of prompt.attachments ?? []) {
    if (existsSync(attachment.path)) {
      // With no room for a copy, the stored file serves. The agent has to ask before it reads that.
      const path = await copyInto(attachmentsIn(folder), attachment).catch(() => attachment.path)
      attachments.push({ ...attachment, path })
      continue
    }
    const name = fileName(attachment)
    emit(notice('attachment_missing', { name }))
    paragraphs.push(
      `[The attachment ${JSON.stringify(name)} is missing: its file was lost before this message reached you.]`,
    )
  }
  return { ...prompt, text: paragraphs.filter(Boolean).join('\n\n'), attachments }
}
