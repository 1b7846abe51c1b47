import { isUtf8 } from 'node:buffer'
import { readFile, stat } from 'node:fs/promises'
import { basename, extname } from 'node:path'
import { MAX_ATTACHMENTS, MAX_UPLOAD_BYTES } from '../../../schemas/limits.ts'

/** The types that agents take as something other than a plain file. */
const TYPES: Partial<Record<string, string>> = {
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
  '.jpeg': 'image/jpeg',
  '.gif': 'image/gif',
  '.webp': 'image/webp',
  '.pdf': 'application/pdf',
}

async function readOne(path: string) {
  const unreadable = ({ code }: NodeJS.ErrnoException): never => {
    throw new Error(code === 'ENOENT' ? `There is no file ${path}.` : `${path} cannot be read (${code}).`)
  }
  const found = await stat(path).catch(unreadable)
  if (!found.isFile()) throw new Error(`${path} is not a file, so it cannot be attached.`)
  if (found.size > MAX_UPLOAD_BYTES)
    throw new Error(`${path} is over ${MAX_UPLOAD_BYTES / 2 ** 20} MB, the most for an attachment.`)
  const data = await readFile(path).catch(unreadable)
  const plain = isUtf8(data) && !data.includes(0) ? 'text/plain' : 'application/octet-stream'
  return { data, name: basename(path), mime: TYPES[extname(path).toLowerCase()] ?? plain }
}

/** The files of `--attach`, as uploads. */
export function readAttachments(paths: string[] = []) {
  if (paths.length > MAX_ATTACHMENTS) throw new Error(`A message can have ${MAX_ATTACHMENTS} attachments at most.`)
  return Promise.all(paths.map(readOne))
}
