import type { FastifyReply, FastifyRequest } from 'fastify'
import { pipeline, Readable } from 'node:stream'
import { constants, createBrotliCompress, createGzip } from 'node:zlib'

const WORTH_IT_BYTES = 1024
/** As fast as gzip, and it looks 1 MB back, so a file that an agent reads again costs little. */
const BROTLI = { params: { [constants.BROTLI_PARAM_QUALITY]: 5, [constants.BROTLI_PARAM_LGWIN]: 20 } }
/** Each holds about 7 MB for as long as its reader takes, so further answers make do with gzip. */
const MAX_BROTLI_STREAMS = 4
let brotliStreams = 0

function compressorFor({ headers }: FastifyRequest) {
  const offers = String(headers['accept-encoding']).toLowerCase().replaceAll(' ', '').split(',')
  const accepted = offers.filter((offer) => !/;q=[0.]+$/.test(offer)).map((offer) => offer.split(';')[0])
  if (accepted.includes('br') && brotliStreams < MAX_BROTLI_STREAMS) {
    brotliStreams++
    return { coding: 'br', stream: createBrotliCompress(BROTLI).on('close', () => brotliStreams--) }
  }
  return accepted.includes('gzip') ? { coding: 'gzip', stream: createGzip() } : undefined
}

/** On loopback, compressing costs more time than it saves, so it is for the client to say when its link is slow. */
export const asksToCompress = ({ query }: FastifyRequest) => {
  const { compress } = Object(query) as { compress?: unknown }
  return compress === true || compress === 'true'
}

/** An `onSend` hook. */
export async function compressIfAsked(request: FastifyRequest, reply: FastifyReply, payload: unknown) {
  if (!asksToCompress(request)) return payload
  if (!/^(text\/|application\/(x-nd)?json)/.test(String(reply.getHeader('content-type')))) return payload
  if (reply.hasHeader('content-encoding') || !payload) return payload
  const whole = typeof payload === 'string' || payload instanceof Buffer
  if (whole && payload.length < WORTH_IT_BYTES) return payload
  const compressor = compressorFor(request)
  if (!compressor) return payload
  reply.removeHeader('content-length').header('content-encoding', compressor.coding)
  return pipeline(whole ? Readable.from([payload]) : (payload as Readable), compressor.stream, () => {})
}
