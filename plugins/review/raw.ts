import type { FastifyReply, FastifyRequest } from 'fastify'
import type { FileHandle } from 'node:fs/promises'
import type { OutgoingHttpHeaders, ServerResponse } from 'node:http'
import { basename, extname } from 'node:path'
import { Refusal } from '../../lib/refusal.ts'
import { inertHeaders } from '../../lib/node/inert.ts'
import { openInFolder } from './folder.ts'

const PIECE_BYTES = 512 * 1024
const TYPES: Partial<Record<string, string>> = {
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
  '.jpeg': 'image/jpeg',
  '.gif': 'image/gif',
  '.webp': 'image/webp',
  '.avif': 'image/avif',
  '.json': 'application/json',
  '.txt': 'text/plain',
}

export function headersFor(path: string) {
  const headers = inertHeaders(TYPES[extname(path).toLowerCase()] ?? '')
  const name = encodeURIComponent(basename(path).toWellFormed()).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  )
  return { ...headers, 'content-disposition': `${headers['content-disposition']}; filename*=UTF-8''${name}` }
}

/** One range, with `end` past its last byte. Anything else is answered with the whole file, as HTTP allows. */
function rangeOf(header: string, size: number) {
  const [, first = '', last = ''] = /^bytes=(\d*)-(\d*)$/.exec(header) ?? []
  if (!first) return last ? { start: Math.max(0, size - Number(last)), end: size } : undefined
  if (last && Number(last) < Number(first)) return undefined
  return { start: Number(first), end: last ? Math.min(size, Number(last) + 1) : size }
}

/** Uses one buffer throughout. A stream's spent buffers would pile up until the next garbage collection. */
async function copy(file: FileHandle, response: ServerResponse, start: number, end: number) {
  const buffer = Buffer.allocUnsafe(Math.min(PIECE_BYTES, end - start))
  let written: (error?: unknown) => void = () => {}
  response.once('close', () => written())
  while (start < end) {
    const { bytesRead } = await file.read(buffer, 0, Math.min(buffer.length, end - start), start)
    if (bytesRead === 0 || response.destroyed) throw new Error('The file has shrunk, or its reader has gone.')
    await new Promise((resolve) => response.write(buffer.subarray(0, bytesRead), (written = resolve)))
    start += bytesRead
  }
}

export async function sendFile({ chat, headers, method }: FastifyRequest, reply: FastifyReply, path: string) {
  const { file, size, mtimeMs } = await openInFolder(chat.cwd, path)
  try {
    const etag = `"${size}-${mtimeMs}"`
    const range = (headers['if-range'] ?? etag) === etag ? rangeOf(headers.range ?? '', size) : undefined
    if (range && range.start >= size) {
      reply.header('content-range', `bytes */${size}`)
      throw new Refusal(416, 'invalid_range', `The file has ${size} bytes.`)
    }
    const { start, end } = range ?? { start: 0, end: size }
    reply.headers({
      ...headersFor(path),
      etag,
      'accept-ranges': 'bytes',
      'cache-control': 'no-store',
      'content-length': end - start,
      ...(range && { 'content-range': `bytes ${start}-${end - 1}/${size}` }),
    })
    const response = reply.hijack().raw.writeHead(range ? 206 : 200, reply.getHeaders() as OutgoingHttpHeaders)
    await copy(file, response, start, method === 'HEAD' ? start : end).then(
      () => response.end(),
      () => response.destroy(),
    )
  } finally {
    await file.close()
  }
}
