import type { FastifyInstance } from 'fastify'
import type { IncomingMessage } from 'node:http'
import { BlobInfo, BlobParams, IdParams } from '../../schemas/http.ts'
import { MAX_UPLOAD_BYTES } from '../../schemas/limits.ts'
import { inertHeaders, UNKNOWN_TYPE } from '../../lib/node/inert.ts'
import { Refusal, tooLarge } from '../../lib/refusal.ts'
import { responses, Bytes, typed } from '../requests/index.ts'
import { blobForViewer } from '../shares/index.ts'

const tags = ['Transcript']

export const mimeOf = (header = '') =>
  header.toLowerCase().match(/^[\w.+-]{1,60}\/[\w.+-]{1,100}(?=\s*(;|$))/)?.[0] ?? UNKNOWN_TYPE

export async function* readUpload(request: IncomingMessage): AsyncGenerator<Uint8Array> {
  let bytes = 0
  const check = (size: number) => {
    if (size > MAX_UPLOAD_BYTES) throw tooLarge(MAX_UPLOAD_BYTES)
  }
  check(Number(request.headers['content-length']))
  for await (const piece of request.iterator({ destroyOnReturn: false })) {
    check((bytes += piece.length))
    yield piece
  }
}

/** A scope of its own, because here every body is plain bytes. */
export async function blobRoutes(app: FastifyInstance) {
  const { blobs } = app.directory
  app.removeAllContentTypeParsers()
  app.addContentTypeParser('*', (_request, _body, done) => done(null))

  typed(app).post('/v1/sessions/:id/blobs', {
    schema: {
      tags,
      operationId: 'uploadBlob',
      summary: 'Store a file, to attach to a message. Send its bytes with their Content-Type',
      consumes: ['*/*'],
      params: IdParams,
      body: Bytes,
      response: responses({ 201: BlobInfo }),
    },
    validatorCompiler: () => () => true,
    async handler({ chat, raw, headers }, reply) {
      try {
        return reply
          .code(201)
          .send(await app.storage.blobs.put(chat.id, readUpload(raw), mimeOf(headers['content-type'])))
      } finally {
        // A client that is still sending would not get to read a refusal.
        raw.resume()
      }
    },
  })

  typed(app).get('/v1/sessions/:id/blobs/:blob', {
    config: { anyMachine: true, needs: 'share' },
    schema: {
      tags,
      operationId: 'getBlob',
      summary: 'Get an attachment, or the whole of a shortened event',
      produces: ['*/*'],
      params: BlobParams,
      response: responses({ 200: Bytes }),
    },
    async handler({ chat: { id }, params, credential }, reply) {
      const info = await blobs.recorded(id, params.blob)
      if (!info) throw new Refusal(404, 'blob_not_found', 'This session has no blob with that id.')
      if (!(await blobs.has(id, info)))
        throw new Refusal(404, 'blob_missing', "Its file is missing from the server's data folder.")
      const content = await blobs.content(id, info)
      reply.headers(inertHeaders(info.mime))
      if (credential.scope === 'share') return blobForViewer(id, content)
      reply.header('content-length', info.bytes)
      return content
    },
  })
}
