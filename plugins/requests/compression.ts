import type { FastifyReply, FastifyRequest } from 'fastify'
import { pipeline, Readable } from 'node:stream'
import { constants, createBrotliCompress, createGzip } from 'node:zlib'

const WORTH_IT_BYTES = 1024
/** As fast as gzip, and it looks 1 MB back, so a file that an agent reads again costs little. */
const BROTLI = { params: { [constants.BROTLI_PARAM_QUALITY]: 5, [constants.BROTLI_PARAM_LGWIN]: 20 } }
/** The better first. */
const CODINGS = { br: () => createBrotliCompress(BROTLI), gzip: () => createGzip() }

function codingFor({ headers }: FastifyRequest) {
  const offers = String(headers['accept-encoding']).toLowerCase().replaceAll(' ', '').split(',')
  const accepted = offers.filter((offer) => !/;q=[0.]+$/.test(offer)).map((offer) => offer.split(';')[0])
  return Object.entries(CODINGS).find(([name]) => accepted.includes(name)) ?? []
}

/** On loopback, compressing costs more time than it saves, so it is for the client to say when its link is slow. */
export const asksToCompress = ({ query }: FastifyRequest) => {
  const { compress } = Object(query) as { compress?: unknown }
  return compress === true || compress === 'true'
}

/** An `onSend` hook. */
export async function compressIfAsked(request: FastifyRequest, reply: FastifyReply, payload: unknown) {
  const [coding, compressor] = asksToCompress(request) ? codingFor(request) : []
  if (!compressor) return payload
  if (!/^(text\/|application\/(x-nd)?json)/.test(String(reply.getHeader('content-type')))) return payload
  if (reply.hasHeader('content-encoding') || !payload) return payload
  const whole = typeof payload === 'string' || payload instanceof Buffer
  if (whole && payload.length < WORTH_IT_BYTES) return payload
  reply.removeHeader('content-length').header('content-encoding', coding)
  return pipeline(whole ? Readable.from([payload]) : (payload as Readable), compressor(), () => {})
}
