import compress from '@fastify/compress'
import type { FastifyInstance, FastifyRequest } from 'fastify'
import { finished } from 'node:stream'
import { constants } from 'node:zlib'

/** As fast as gzip, and it looks 1 MB back, so a file that an agent reads again costs little. */
const BROTLI = { params: { [constants.BROTLI_PARAM_QUALITY]: 5, [constants.BROTLI_PARAM_LGWIN]: 20 } }
/** Each holds about 7 MB for as long as its reader takes, so further answers make do with gzip. */
const MAX_BROTLI_STREAMS = 4
/** Any offer but one with a weight of zero. */
const BROTLI_OFFER = /\bbr\b(?! *; *q=[0.]+ *(,|$))/i

/** On loopback, compressing costs more time than it saves, so it is for the client to say when its link is slow. */
export const asksToCompress = ({ query }: FastifyRequest) => String(Object(query).compress) === 'true'

export async function addCompression(app: FastifyInstance) {
  let brotliStreams = 0
  // The plugin goes by the request's headers alone, so this sets them just before it looks.
  app.addHook('onSend', (request, reply, _payload, done) => {
    const { headers } = request.raw
    const offers = headers['accept-encoding'] ?? ''
    if (!asksToCompress(request)) headers['x-no-compression'] = 'true'
    else if (brotliStreams >= MAX_BROTLI_STREAMS) headers['accept-encoding'] = offers.replace(BROTLI_OFFER, '')
    else if (BROTLI_OFFER.test(offers)) {
      headers['accept-encoding'] = 'br'
      brotliStreams++
      finished(reply.raw, () => brotliStreams--)
    }
    done()
  })
  await app.register(compress, { encodings: ['br', 'gzip'], brotliOptions: BROTLI, globalDecompression: false })
}
