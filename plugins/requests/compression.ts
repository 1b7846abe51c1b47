import type { FastifyReply, FastifyRequest } from 'fastify'
import { pipeline, Readable } from 'node:stream'
import { createGzip } from 'node:zlib'

const WORTH_IT_BYTES = 1024

/** On loopback, compressing costs more time than it saves, so it is for the client to say when its link is slow. */
export const asksToCompress = ({ query }: FastifyRequest) => {
  const { compress } = Object(query) as { compress?: unknown }
  return compress === true || compress === 'true'
}

/** An `onSend` hook. */
export async function compressIfAsked(request: FastifyRequest, reply: FastifyReply, payload: unknown) {
  if (!asksToCompress(request) || !/\bgzip\b/.test(String(request.headers['accept-encoding']))) return payload
  if (!/^(text\/|application\/(x-nd)?json)/.test(String(reply.getHeader('content-type')))) return payload
  if (reply.hasHeader('content-encoding') || !payload) return payload
  const whole = typeof payload === 'string' || payload instanceof Buffer
  if (whole && payload.length < WORTH_IT_BYTES) return payload
  reply.removeHeader('content-length').header('content-encoding', 'gzip')
  return pipeline(whole ? Readable.from([payload]) : (payload as Readable), createGzip(), () => {})
}
