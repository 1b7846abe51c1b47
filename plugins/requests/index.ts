import type { FastifyError, FastifyRequest, FastifyServerOptions } from 'fastify'
import fp from 'fastify-plugin'
import { STATUS_CODES } from 'node:http'
import { asRefusal, Refusal, tooLarge, withoutCause } from '../../lib/refusal.ts'
import { toJson } from '../../lib/text.ts'
import { addCompression } from './compression.ts'
import { logRequest } from './logging.ts'
import { validatorCompiler } from './validation.ts'

export { asksToCompress } from './compression.ts'
export { loggerTo } from './logging.ts'
export { Bytes, NoContent, responses, typed } from './typed.ts'
export { checked } from './validation.ts'

function refusalFor(error: FastifyError | Refusal, request: FastifyRequest): Refusal {
  const { code, statusCode = 500, message } = error
  if (code === 'FST_ERR_CTP_BODY_TOO_LARGE') return tooLarge(request.routeOptions.bodyLimit)
  if (code === 'FST_ERR_CTP_INVALID_MEDIA_TYPE') {
    return new Refusal(415, 'unsupported_type', 'Send a valid Content-Type header: application/json for JSON.')
  }
  if (error instanceof Refusal || statusCode >= 500) return asRefusal(error, request.log)
  return new Refusal(statusCode, 'invalid_request', message)
}

/** Given to Fastify when it is made, since it would otherwise load its own compilers. */
export const schemaController = {
  compilersFactory: { buildValidator: () => validatorCompiler, buildSerializer: () => () => toJson },
} as unknown as FastifyServerOptions['schemaController']

/** How requests are read and checked, and how every failure is answered. */
export default fp(
  async (app) => {
    await addCompression(app)
    if (['info', 'debug'].includes(app.log.level)) app.addHook('onResponse', logRequest)

    app.removeAllContentTypeParsers()
    app.addContentTypeParser('application/json', { parseAs: 'buffer' }, async (_: FastifyRequest, body: Buffer) => {
      try {
        return body.length > 0 ? JSON.parse(new TextDecoder().decode(body)) : undefined
      } catch (error) {
        throw new Refusal(400, 'invalid_json', `The body is not JSON: ${(error as Error).message}`)
      }
    })

    app.setNotFoundHandler(() => {
      throw new Refusal(404, 'not_found', 'There is no such route. /docs lists them all.')
    })
    app.setErrorHandler((error: FastifyError | Refusal, request, reply) => {
      const refusal = refusalFor(error, request)
      const isViewer = request.credential?.scope === 'share'
      const { statusCode, code, message, retry, problem } = isViewer ? withoutCause(refusal) : refusal
      reply.code(statusCode).type('application/json')
      return toJson({ statusCode, code, error: STATUS_CODES[statusCode], message, retry, problem })
    })
  },
  { name: 'requests' },
)
