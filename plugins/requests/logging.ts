import type { FastifyReply, FastifyRequest, FastifyServerOptions } from 'fastify'

/** A parser's message quotes its input, which can be a conversation. No other field of an error is logged at all. */
function describe(error: unknown): { type: string; message: string; stack: string; [more: string]: unknown } {
  if (!(error instanceof Error)) return { type: typeof error, message: '', stack: '' }
  const { name: type, code, cause, stack = '' } = error as NodeJS.ErrnoException
  return {
    type,
    code,
    message: error instanceof SyntaxError ? '' : error.message,
    stack: stack.slice(stack.indexOf(error.message) + error.message.length).trim(),
    cause: cause instanceof Error ? describe(cause) : undefined,
  }
}

/** One JSON object to a line. */
export const loggerTo = (stream: NodeJS.WritableStream, level: string): FastifyServerOptions['logger'] => ({
  level,
  stream,
  serializers: { err: describe },
  hooks: {
    // Given no message, pino would use the error's.
    logMethod(args, log) {
      if (args[0] instanceof Error && args[1] === undefined) args[1] = 'Unexpected error'
      log.apply(this, args)
    },
  },
})

/** An `onResponse` hook. It names the route and not the URL, whose query can be what the user searched for. */
export function logRequest(request: FastifyRequest, reply: FastifyReply, done: () => void) {
  const { method, routeOptions, device, ip } = request
  const ms = Math.round(reply.elapsedTime)
  request.log.info(
    { method, route: routeOptions.url, status: reply.statusCode, ms, device: device?.id, ip },
    'Answered',
  )
  done()
}
